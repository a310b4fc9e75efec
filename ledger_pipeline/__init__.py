"""Compute Ledger. The commands, settings and tables are the interface; these modules are not."""

__version__ = "0.1.0"
