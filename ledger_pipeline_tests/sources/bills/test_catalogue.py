"""Keeping the catalogue of accelerators current."""

import runpy
from datetime import timedelta
from pathlib import Path

import jinja2

from ledger_pipeline.sources.bills.signs import DEVICE_WORDS
from ledger_pipeline.warehouse.project import CATALOGUE_CHECKED_ON, project_folder
from ledger_pipeline_tests.sources.bills.synthetic import cur

SCRIPT = Path(__file__).parents[3] / "scripts" / "compare_catalogue.py"


def test_the_comparison_names_missing_types_and_wrong_counts():
    two = [{"Count": 2}]
    ec2 = {
        "new": {"GpuInfo": {"Gpus": two}},
        "plain": {},
        "shared": {"GpuInfo": {"Gpus": [{"Count": 0, "GpuPartitionSize": 0.25}]}},
        "wrong": {
            "NeuronInfo": {"NeuronDevices": two},
            "InferenceAcceleratorInfo": {"Accelerators": two},
        },
    }
    differences = runpy.run_path(str(SCRIPT))["differences"]
    assert list(differences({"shared": 0.25, "wrong": 4, "retired": 1}, ec2)) == [
        "new: EC2 has 2 devices, and the catalogue no entry",
        "wrong: EC2 has 2 devices, and the catalogue 4",
    ]


def test_doctor_gives_the_age_and_warns_once_it_is_old(bills, lab):
    bills.configure("aws-cur")
    bills.put({"bill.csv": [cur("BoxUsage:g5.xlarge", 1, 1)]})
    for days, is_warning in [(30, False), (400, True)]:
        lab.at(str(CATALOGUE_CHECKED_ON + timedelta(days=days)))
        [found] = [one for one in lab.ok("doctor --json").json if one["subject"] == "catalogue"]
        assert (f"{days} days old" in found["detail"], found["is_warning"]) == (True, is_warning)


def test_the_readers_and_the_models_know_the_same_names_of_devices():
    """A line with a name that only the readers know could pass for no accelerator's."""
    macros = jinja2.Template((project_folder() / "macros" / "bill_lines.sql").read_text("utf-8"))
    assert f"({DEVICE_WORDS})" in macros.module.names_a_device("text")
