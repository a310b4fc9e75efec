"""Dagster definitions: thin callers, and the only modules that import Dagster."""
