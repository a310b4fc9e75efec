"""Errors, the clock, months, the disk and DuckDB: what every layer stands on."""
