"""Immutable files named by their SHA-256: collected facts and decision bundles."""
