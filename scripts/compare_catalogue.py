"""Compare the catalogue of accelerators with the EC2 instance data that moto ships.

Run it with the development dependencies installed. It exits with 1 if they differ.
"""

import csv
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from ledger_pipeline.warehouse.project import CATALOGUE

# Where EC2 lists a type's devices. Inferentia is in two of these, and counts once.
_LISTS = {
    "GpuInfo": "Gpus",
    "NeuronInfo": "NeuronDevices",
    "InferenceAcceleratorInfo": "Accelerators",
}


def devices_of(instance: Mapping[str, Any]) -> float:
    """A share of a GPU has a count of 0, and the size of its partition."""
    for section, name in _LISTS.items():
        if devices := instance.get(section, {}).get(name):
            return sum(one["Count"] or one.get("GpuPartitionSize", 0) for one in devices)
    return 0


def differences(catalogue: Mapping[str, float], ec2: Mapping[str, Any]) -> Iterator[str]:
    """EC2 leaves out retired types, and the devices of a few others, so neither is compared."""
    for name, instance in sorted(ec2.items()):
        if (devices := devices_of(instance)) and devices != catalogue.get(name):
            listed = f"{catalogue[name]:g}" if name in catalogue else "no entry"
            yield f"{name}: EC2 has {devices:g} devices, and the catalogue {listed}"


def main() -> int:
    from moto.ec2.models.instance_types import INSTANCE_TYPES

    rows = csv.DictReader(CATALOGUE.read_text(encoding="utf-8").splitlines())
    catalogue = {
        row["instance_type"]: float(row["accelerator_count"])
        for row in rows
        if row["provider"] == "aws"
    }
    found = list(differences(catalogue, INSTANCE_TYPES))
    shared = sum(devices_of(instance) > 0 for instance in INSTANCE_TYPES.values())
    print("\n".join(found) or f"All {shared} accelerator types that EC2 lists agree.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
