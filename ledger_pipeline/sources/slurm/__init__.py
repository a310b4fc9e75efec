"""Slurm: `sacct` output, from files or a live command."""
