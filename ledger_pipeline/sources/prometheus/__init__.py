"""Telemetry that Prometheus holds: DCGM and Kubernetes."""
