"""nvidia-smi logs from collection to the rollup. Logs are synthetic unless they are `samples`."""

import gzip

import pytest

from ledger_pipeline_tests.sources.telemetry.checks import (
    busy_seconds,
    configure,
    month_notes,
    rows,
    states,
)
from ledger_pipeline_tests.sources.telemetry.traces import HEADER, log_lines

BY_DAY = (
    "select usage_date, round(sum(busy_hours) * 3600, 3) from ledger_rows group by all order by all"
)


def smi(path, **settings):
    return {"kind": "nvidia-smi", "path": str(path)} | settings


def write(lab, name, lines):
    """Each folder's logs are of a GPU of its own."""
    return lab.write(name, log_of(name.partition("/")[0], lines))


def log_of(machine, lines):
    return HEADER + "".join(lines).replace("GPU-a", f"GPU-{machine}")


@pytest.mark.integration
def test_public_logs_give_their_known_totals(lab, samples):
    folder = samples / "schedulers"
    columns = [
        "timestamp",
        "utilization.gpu",
        "utilization.memory",
        "memory.used",
        "memory.free",
        "temperature.gpu",
        "power.draw",
    ]
    configure(
        lab,
        {
            "miris": smi(folder / "miris/gpu_log.csv"),
            "plato": smi(folder / "plato/gpu_log.csv", columns=columns),
            "mig": smi(folder / "nvidia_gpu_exporter/h100-mig.csv"),
            "h200": smi(folder / "nvidia_gpu_exporter/h200.csv"),
            "l40s": smi(folder / "nvidia_gpu_exporter/l40s.csv"),
        },
        start="2025-06",
    )
    lab.at("2026-08-10")

    assert "MIG mode" in lab.run().err
    # The L40S reads 100% for the 14.678 s between its two lines; the H200 is idle at first.
    assert busy_seconds(lab) == {"miris": 3.932, "plato": 138.145, "l40s": 14.678}
    assert "[N/A]" in month_notes(lab, "2026-07")


@pytest.mark.integration
def test_rotated_growing_and_overlapping_logs_add_up_in_any_order(lab):
    lines = log_lines("2026-01-10T22:20", 200, lambda minute: round(minute * 6) % 97)
    expected = sum(n % 97 for n in range(1199)) / 10
    deliveries = {
        "at-once": [{"a": lines[:500], "b": lines[500:]}],
        "rotated": [{"a": lines[:333]}, {"a": lines[333:600]}, {"a": lines[600:]}],
        "backwards": [{"a": lines[601:]}, {"b": lines[:333]}, {"c": lines[333:601]}],
        "growing": [{"a": lines[:1]}, {"a": lines[:241]}, {"a": lines}],
        "overlapping": [
            {"a": lines[100:700]},
            {"b": lines[650:], "c": lines[5:9]},
            {"d": lines[:110]},
        ],
    }
    configure(lab, {name: smi(name) for name in deliveries})
    lab.at("2026-02-10")
    for step in range(3):
        for name, steps in deliveries.items():
            for old in lab.folder.glob(f"{name}/*") if step < len(steps) else []:
                old.unlink()
            for file, content in steps[min(step, len(steps) - 1)].items():
                write(lab, f"{name}/{file}.csv", content)
        lab.run()
    assert busy_seconds(lab) == dict.fromkeys(deliveries, expected)

    before = lab.record()
    for name in deliveries:
        lab.write(f"{name}/again.csv.gz", gzip.compress(log_of(name, lines[50:900]).encode()))
    lab.run()
    assert lab.record() == before


@pytest.mark.integration
def test_a_corrected_timezone_moves_busy_time_without_doubling_it(lab):
    # Midnight in UTC is 05:45 in Kathmandu.
    write(lab, "log.csv", log_lines("2026-01-10T05:00", 61, lambda m: 100 if m < 45 else 20))
    configure(lab, {"gpus": smi("log.csv")})
    lab.at("2026-01-20")
    assert "UTC" in lab.run().err
    assert rows(lab, BY_DAY) == [("2026-01-10", 2700 + 190)]

    configure(lab, {"gpus": smi("log.csv", timezone="Asia/Kathmandu")})
    lab.run()
    assert rows(lab, BY_DAY) == [("2026-01-09", 2700), ("2026-01-10", 190)]


@pytest.mark.integration
def test_clock_changes_neither_lose_nor_add_an_hour(lab):
    autumn = log_lines("2025-11-02T00:30", 90, 100) + log_lines("2025-11-02T01:00", 90, 50)
    write(lab, "autumn.csv", autumn)
    write(lab, "cut/1.csv", autumn[:700])
    write(lab, "cut/2.csv", autumn[700:])
    write(
        lab,
        "spring.csv",
        log_lines("2026-03-08T01:00", 60, 100) + log_lines("2026-03-08T03:00", 60, 100),
    )
    paths = {"autumn": "autumn.csv", "cut": "cut", "spring": "spring.csv"}
    configure(lab, {n: smi(p, timezone="America/Chicago") for n, p in paths.items()}, "2025-11")
    lab.at("2026-03-20")
    lab.run()

    assert busy_seconds(lab) == {"autumn": 5400 + 2695, "cut": 5400 + 2695, "spring": 7190}


@pytest.mark.integration
def test_unreadable_lines_are_named_and_the_rest_is_posted(lab):
    lines = log_lines("2026-01-01T00:00", 31 * 1440 + 10, 10, step=600)
    broken = [*lines[:5], "2026/01/01 00:5\n", *lines[6:]]
    write(lab, "log.csv", broken)
    configure(lab, {"gpus": smi("log.csv")})
    lab.at("2026-02-10")

    assert "log.csv, line 7" in lab.run().err
    assert "log.csv, line 7" in month_notes(lab, "2026-01")
    assert states(lab)["2026-01"] == "incomplete"
    assert busy_seconds(lab) == {"gpus": 744 * 360}

    write(lab, "log.csv", lines)
    lab.run()
    assert states(lab)["2026-01"] == "closed"
    assert rows(lab, "select distinct node_class, wall_hours, spend from ledger_rows") == [
        ("single-GPU node", None, 0)
    ]


@pytest.mark.integration
def test_powered_off_explains_holes_only_within_the_logs_and_in_the_past(lab):
    lines = log_lines("2026-02-10T09:00", 10, 100) + log_lines("2026-04-10T09:00", 10, 0)
    write(lab, "log.csv", lines)
    write(lab, "other.csv", lines)
    configure(lab, {"gpus": smi("log.csv", gaps="powered-off"), "unexplained": smi("other.csv")})
    lab.at("2026-04-20")
    lab.run()
    idle = "select source, usage_date from ledger_rows where purpose = 'NOT-RUN' order by all"
    assert rows(lab, idle) == [("gpus", "2026-03-01")]

    lab.at("2026-06-20")
    lab.run()
    assert rows(lab, idle) == [("gpus", "2026-03-01"), ("gpus", "2026-04-01")]
    assert busy_seconds(lab) == {"gpus": 590, "unexplained": 590}


@pytest.mark.integration
def test_a_log_under_two_sources_counts_once_and_no_busy_gpu_passes_for_idle(lab):
    lines = log_lines("2026-01-10T09:00", 21, 100, step=60)
    logs = {
        "a-part": log_of("one", lines[:8]),
        "b-whole": log_of("one", lines),
        "c-no-uuid": log_of("one", lines).replace("GPU-one", ""),
        "d-copy": log_of("one", lines).replace("GPU-one", ""),
        "e-alike": log_of("one", lines[:16]).replace("GPU-one", ""),
        "f-daily": log_of("two", log_lines("2026-01-01T09:00", 3 * 1440, 100, step=86400)),
    }
    for name, log in logs.items():
        lab.write(name, log)
    configure(lab, {name: smi(name, gaps="powered-off") for name in logs})
    lab.at("2026-02-10")
    lab.run()
    assert busy_seconds(lab) == {"b-whole": 1200, "c-no-uuid": 1200, "e-alike": 900}
    assert "counted once, under the source b-whole" in month_notes(lab, "2026-01")
    assert "f-daily: its readings are too far apart" in month_notes(lab, "2026-01")


@pytest.mark.integration
def test_restate_reads_a_month_in_place_of_what_was_stored(lab):
    write(lab, "log.csv", log_lines("2026-01-31T23:00", 121, 100, step=60))
    configure(lab, {"gpus": smi("log.csv")})
    lab.at("2026-02-10")
    lab.run()

    write(lab, "log.csv", log_lines("2026-01-31T23:30", 91, 50, step=60))
    lab.ok("restate 2026-01 --source gpus --reason 'the log was of another machine'")
    assert rows(lab, BY_DAY) == [("2026-01-31", 900), ("2026-02-01", 3600)]
