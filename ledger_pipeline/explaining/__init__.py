"""Tracing a figure to its entries, evidence and source files."""
