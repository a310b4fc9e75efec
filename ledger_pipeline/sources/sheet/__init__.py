"""Typed rows and vendors' usage downloads."""
