"""The CSV logs of `nvidia-smi --query-gpu`."""
