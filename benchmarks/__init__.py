"""Benchmarks on synthetic inputs: `make benchmark`, or `python -m benchmarks [NAME...]`."""
