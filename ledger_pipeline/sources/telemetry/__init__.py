"""Sources that sample devices: Prometheus and nvidia-smi logs."""
