"""Readers: one module per source kind, listed in `registry`."""
