"""A synthetic lab that rents 2,400 GPU-hours a month, and a complete record about it."""

import shutil
from datetime import datetime, timedelta

import yaml

from ledger_pipeline.decisions.record import Record
from ledger_pipeline_tests.inputs import configure, sheet

PAGE = "decisions/CDR-0001-reserve.md"
RATIONALE = "A commitment of 1,800 hours stays under the low case."
QUALITIES = {
    "capacity": "as needed",
    "lead_time": "a week",
    "workload_fit": "full",
    "operational_burden": "little",
    "failure_exposure": "some",
    "reversal_path": "stop",
}
QUOTE = {"id": "Q-1", "date": "2026-01-02", "valid_until": "2026-12-31", "approver": "buyer"}
# Owning costs (60,000 - 6,000) / 36 = 1,500 a month, and 2 kW / 4 x 0.20 = 0.10 an hour used.
PURCHASE = {
    "devices": 4,
    "price": 60000,
    "salvage": 6000,
    "life_years": 3,
    "power_kw": 2,
    "electricity_price": "0.20",
}


def option(name, kind, **prices):
    return {"name": name, "kind": kind, "on_demand_rate": "3.00"} | QUALITIES | prices


def trigger(name, **rule):
    return {"name": name, "owner": "platform-lead"} | rule


def record(**changes):
    known = {"unit": "GPU-hours/month", "source": "demand", "owner": "lead", "confidence": "high"}
    return {
        "id": "CDR-0001",
        "title": "Reserve the base load",
        "status": "proposed",
        "date": "2026-01-05",
        "owner": "platform-lead",
        "review_date": "2026-07-15",
        "reviewers": {"workload": "training-lead", "budget": "finance-lead"},
        "scope": {"workloads": ["fine-tuning"], "from": "2026-01", "to": "2026-06"},
        "capacity": {
            "simultaneous_accelerators": 12,
            "node_shape": "four-GPU node",
            "provider": "example-cloud",
            "region": "us-east",
            "hardware_family": "A100",
            "service_tier": "reserved",
        },
        "chosen": "reserve",
        "confidence": "medium",
        "limitations": "Storage is left out.",
        "evidence": {
            "demand": {"from": "2025-11", "to": "2025-12"},
            "benchmark": {"file": "benchmark.csv"},
            "operations": {"unavailable": "No queue data."},
            "commercial": {"unavailable": "No quote yet."},
        },
        "metrics": {"tasks_per_gpu_hour": "Accepted tasks over wall-clock GPU-hours."},
        "demand_cases": {"low": 2100, "base": 2400, "high": 3300},
        "assumptions": [
            {"name": "base", "kind": "fact", "value": 2400, "window": "2025-11..2025-12"}
            | known
            | {"trigger": "low"},
            {"name": "peak", "kind": "constraint", "value": [8, 12], "expires": "2026-08-01"}
            | known,
        ],
        "options": [
            option("as-is", "on-demand", status_quo=True),
            option("reserve", "reservation", committed_hours=1800, committed_rate="2.20"),
            {"name": "own", "kind": "dedicated", "unavailable": "No spare power."},
        ],
        "review_triggers": [
            trigger("low", metric="device_hours", below=1890, consecutive_months=2),
            trigger("rate", metric="tasks_per_gpu_hour", baseline=50, moves_by="0.10"),
        ],
    } | changes


def model(**changes):
    data = record(**changes)
    return Record.model_validate(
        data | {"capacity": data["capacity"] | {"gpu_hours_per_month": 1800}}
    )


def page_text(data):
    header = yaml.safe_dump(data, sort_keys=False, allow_unicode=True)
    return f"---\n{header}---\n\n# A decision\n\n{RATIONALE}\n"


def write_page(lab, data, name=PAGE):
    return lab.write(name, page_text(data))


def rent(lab, hours):
    """Hours by month, at 3.00, after the two months of evidence."""
    months = {"2025-11": 2350, "2025-12": 2450} | hours
    lab.write("rows.csv", sheet(*((f"{m}-15", h, float(h) * 3) for m, h in months.items())))


def set_up(lab, hours=None, day="2026-01-10"):
    configure(lab, "typed", start="2025-11")
    lab.write("benchmark.csv", "configuration,devices,throughput,quality_gate\nfour,4,200,pass\n")
    rent(lab, hours or {})
    lab.at(day)
    return lab


def start_lab(lab, hours=None, day="2026-01-10"):
    set_up(lab, hours, day).run()
    return lab


def copy_of(original, lab):
    shutil.copytree(original.folder, lab.folder, dirs_exist_ok=True)
    lab.moment = original.moment
    return lab


def without_demand(data):
    """A record that needs no run to be accepted."""
    return data | {"evidence": data["evidence"] | {"demand": {"unavailable": "Not measured."}}}


def job_log(*jobs):
    """Jobs of (start, hours, GPUs, seconds waited)."""
    lines = ["JobID|Account|State|Submit|Start|End|AllocTRES"]
    for number, (start, hours, gpus, wait) in enumerate(jobs, 1):
        begun = datetime.fromisoformat(start)
        times = (begun - timedelta(seconds=wait), begun, begun + timedelta(hours=hours))
        spelled = "|".join(time.isoformat() for time in times)
        lines.append(f"{number}|vision|COMPLETED|{spelled}|gres/gpu={gpus},gres/gpu:a100={gpus}")
    return "\n".join(lines) + "\n"
