import shutil
from datetime import datetime, timedelta

import pytest

from ledger_pipeline.decisions.pages import find_page
from ledger_pipeline.planning.queue.study import Scale
from ledger_pipeline.warehouse import dbt
from ledger_pipeline_tests.decisions import records
from ledger_pipeline_tests.inputs import sheet
from ledger_pipeline_tests.sources.schedulers.logs import sacct

HOUR = 3600
SETTINGS = """
fleet: synthetic
start: 2026-02
sources:
  cluster: {kind: slurm, path: logs/jobs.txt, timezone: UTC, shards_per_gpu: 4}
nodes:
  - {class: big, source: cluster, model: A100, hosts: "a[1-2]", devices: 8}
  - {class: old, source: cluster, model: V100, hosts: v1, devices: 4}
  - {class: old, source: cluster, model: V100, hosts: v2, devices: 4, since: 2026-03}
offers:
  - {name: rent, kind: on-demand, model: A100, on_demand_rate: 3}
  - {name: year, kind: reservation, model: A100, committed_rate: 2, term_months: 12, node_size: 8}
  - {name: few, kind: reservation, model: A100, committed_rate: 2.5, term_months: 12, devices: 4}
"""
HEADER = "JobID|Account|State|Submit|Eligible|Start|End|TimelimitRaw|AllocTRES|ReqTRES"


def line(day, eligible, start, hours, limit, tres):
    """Times are hours into the day. Every job was held for an hour first."""
    times = (eligible - 1, eligible, start, start + hours)
    spelled = "|".join(
        (datetime.fromisoformat(day) + timedelta(hours=t)).isoformat() for t in times
    )
    return f"lab|COMPLETED|{spelled}|{limit * 60}|gres/{tres}|gres/{tres}"


def log():
    """On the A100s, four jobs of 4 arrive each day and run for 6 hours. Two of them waited 12
    hours, where 8 devices explain 6."""
    lines = [
        line(f"2026-03-{day:02}", 2, start, 6, 6, "gpu:a100=4")
        for day in range(1, 32)
        for start in (2, 2, 14, 14)
    ]
    # The third may pass the second. The fourth would end in time too, but its limit is too long.
    v100 = [(0, 0, 4, 4, 6), (1, 4, 2, 2, 8), (1, 1, 2, 3, 2), (2, 6, 1, 5, 2)]
    lines += [line("2026-03-02", *job[:4], f"gpu:v100={job[4]}") for job in v100]
    lines += [line("2026-02-10", 0, 20, 1, 1, "gpu:v100=1")]
    lines += [line("2026-03-02", 0, start, 1, 1, "shard:h100=2") for start in (0, 0, 1)]
    lines += [
        "lab|CANCELLED|2026-03-05T00:00:00|2026-03-05T00:00:00|None|2026-03-05T01:00:00|60||gres/gpu:a100=1"
    ]
    # On one device, the first of these keeps the second running into March.
    lines += [line("2026-02-28", *job, 9, "gpu:l4=1") for job in ((12, 12, 9), (13, 13, 9))]
    lines += [line("2026-03-01", 1, 1, 1, 1, "gpu:l4=1")]
    lines += [lines[-4].replace("gpu:a100", "shard")]
    lines += [line("2026-04-10", 0, 0, 1, 1, "gpu:a100=8")]
    return sacct(*(f"{number}|{text}" for number, text in enumerate(lines, 1)), header=HEADER)


@pytest.fixture(scope="module")
def full(shared_lab):
    """Its logs are gone."""
    shared_lab.settings(SETTINGS)
    shared_lab.write("logs/jobs.txt", log())
    shared_lab.at("2026-04-20")
    shared_lab.run()
    shutil.rmtree(shared_lab.folder / "logs")
    return shared_lab


def queue(lab, words):
    return lab.ok(f"queue --json {words}").json


def column(answer, key):
    return [size[key] for size in answer["sizes"]]


def test_each_size_is_replayed_scaled_and_costed(full):
    answer = queue(full, "--model a100 --devices 8,12,16,4,2 --target-p95 8")
    assert answer["observed"] == {
        "devices": 8,
        "jobs": 124,
        "mean_wait_seconds": 6 * HOUR,
        "p95_wait_seconds": 12 * HOUR,
        "utilisation": 0.5,
        "jobs_too_large": 0,
    }
    assert column(answer, "mean_wait_seconds") == [3 * HOUR, 1.5 * HOUR, 0, 9 * HOUR, None]
    assert column(answer, "scaled_p95_wait_seconds") == [12 * HOUR, 12 * HOUR, 0, 36 * HOUR, None]
    assert column(answer, "jobs_too_large") == [0, 0, 0, 0, 124]
    assert (answer["calibration"]["ratio"], answer["calibration"]["p95_ratio"]) == (2, 2)
    assert (answer["smallest_size"], answer["node_size"]) == (16, 4)
    assert column(answer, "offer") == [None, "few", "year", None, None]
    assert column(answer, "added_cost_per_month") == [0, 4 * 730 * 2.5, 8 * 730 * 2, 0, 0]
    # A job a day is one device's hours.
    assert column(answer, "overflow_cost_per_month") == [n * 730 * 3 for n in (2, 1, 0, 3, 4)]
    assert answer["jobs_left_out"] == {"never_started": 1, "without_a_model": 1}


@pytest.mark.parametrize(("hours", "size"), [(0, 16), (12, 8), (1000, 4)])
def test_the_smallest_size_fits_every_job(full, hours, size):
    assert queue(full, f"--model A100 --target-p95 {hours}")["smallest_size"] == size


def test_limits_decide_backfilling_and_only_the_last_size_calibrates(full):
    answer = queue(full, "--model V100 --devices 8,16,4")
    assert column(answer, "mean_wait_seconds")[:2] == [7 * HOUR / 5, HOUR / 5]
    assert column(answer, "jobs_too_large") == [0, 0, 2]
    assert "On 16 devices that would have been 48 min" in answer["message"]
    assert answer["observed"]["mean_wait_seconds"] == 27 * HOUR / 5
    assert (answer["calibration"]["months"], answer["calibration"]["ratio"]) == (["2026-03"], 1)
    assert column(answer, "added_cost_per_month") == [0, None, 0]
    assert any("left out: rent, year, few" in note for note in answer["notes"])


def test_fractions_count_as_fractions_and_the_peak_stands_in_for_an_inventory(full):
    answer = queue(full, "--model H100 --devices 0.5,1,1.5")
    assert column(answer, "mean_wait_seconds") == [HOUR, HOUR / 3, 0]
    assert answer["observed"]["devices"] == 1
    assert any("`nodes` gives no size" in note for note in answer["notes"])


def test_the_first_month_begins_with_the_queue_that_the_one_before_leaves(full):
    answer = queue(full, "--model L4 --months 2026-03 --devices 1,2")
    assert column(answer, "mean_wait_seconds") == [5 * HOUR, 0]
    assert (answer["observed"]["jobs"], answer["observed"]["devices"]) == (1, 1)


def test_an_earlier_day_sees_nothing_later(full):
    answer = queue(full, "--on 2026-03-20 --model V100")
    assert answer["months"] == ["2026-02"]
    assert (answer["observed"]["devices"], answer["observed"]["jobs"]) == (4, 1)
    assert queue(full, "--on 2026-03-20 --model V100 --target-p95 1")["smallest_size"] is None


def test_a_month_that_is_not_covered_is_named(full):
    answer = queue(full, "--model A100 --months 2026-01..2026-04")
    assert list(answer["months_left_out"]) == ["2026-01", "2026-04"]
    assert "2026-01 (not covered" in answer["notes"][0]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("", 1, "several device models (A100, H100, L4, V100)"),
        ("--model T4", 1, "no job of cluster held T4"),
        ("--source clutser", 1, "Did you mean `cluster`"),
        ("--months 2026-01", 1, "2026-01 (not covered"),
        ("--devices 8,0", 2, "sizes above 0"),
        ("--devices 8,many", 2, "'many' is not a number"),
        ("--target-p95 -1", 2, "negative"),
    ],
)
def test_what_cannot_be_answered_says_why(full, words, status, message):
    assert message in full.ok(f"queue --json {words}", status=status).err


@pytest.mark.integration
def test_a_log_without_submit_times_says_so_and_new_jobs_renew_the_cache(lab):
    lab.settings(
        "fleet: f\nstart: 2026-03\nsources: {c: {kind: slurm, path: 'logs/*', timezone: UTC}}"
    )
    lab.at("2026-05-20")
    days = enumerate(["2026-03-02", "2026-04-02", "2026-04-03", "2026-05-02"], 1)
    first, second, third, last = (f"{n}|{line(day, 0, 0, 1, 1, 'gpu=1')}" for n, day in days)
    bare = "|".join(part for at, part in enumerate(first.split("|")) if at not in (3, 4))
    lab.write("logs/a.txt", sacct(bare, header=HEADER.replace("Submit|Eligible|", "")))
    lab.write("logs/b.txt", sacct(second, last, header=HEADER))
    lab.run()
    assert "has no submit times" in lab.ok("queue --months 2026-03", status=1).err
    assert queue(lab, "")["observed"]["jobs"] == 1
    lab.write("logs/b.txt", sacct(second, third, last, header=HEADER))
    lab.run()
    assert queue(lab, "")["observed"]["jobs"] == 2


def test_the_jobs_are_modelled_once_and_again_if_the_cache_is_damaged(full, monkeypatch):
    before, stages, build = queue(full, "--model A100"), [], dbt.build
    monkeypatch.setattr(dbt, "build", lambda *given: stages.append(given[0]) or build(*given))
    assert (queue(full, "--model A100"), stages) == (before, [])
    full.write(".cache/jobs.parquet", "damaged")
    assert (queue(full, "--model A100"), stages) == (before, ["jobs"])


@pytest.mark.parametrize(
    ("observed", "replayed", "expected"), [(60, 20, 300), (0, 0, 100), (30, 0, 130), (0, 30, 70)]
)
def test_without_a_ratio_the_difference_is_added(observed, replayed, expected):
    scale = Scale(observed, replayed)
    assert (scale(replayed), scale(100), scale.undone(expected)) == (observed, expected, 100)


def test_the_page_draws_wait_and_cost(full):
    told = full.ok(f"queue --model A100 --target-p95 8 --page {full.folder / 'queue.html'}").out
    page = (full.folder / "queue.html").read_text()
    assert page.count("<svg") == 2
    for text in (" ".join(told.split()), page):
        assert "It takes 16 devices, 8 more, to reach a p95 wait of 8 h, for $11,680" in text
        assert "People submit more to an emptier cluster" in text


def test_advice_replays_only_what_is_saturated(full):
    terms = full.write("terms.yaml", "target_p95_hours: 8")
    answer = full.ok(f"advise --json --terms {terms}").json
    [replayed] = answer["queues"]
    assert (replayed["model"], replayed["smallest_size"], answer["sign_now"]) == ("A100", 16, [])
    assert "It takes 16 devices" in " ".join(full.ok(f"advise --terms {terms}").out.split())


@pytest.mark.integration
def test_a_move_to_a_saturated_cluster_is_not_urged(lab):
    rented = "  rent: {kind: slurm, path: logs/rent.txt, timezone: UTC, ownership: rented, rate: 3}"
    lab.settings(SETTINGS.replace("nodes:", f"{rented}\nnodes:").replace("2026-02", "2026-03"))
    lab.write("logs/jobs.txt", log())
    days = enumerate([*(f"2026-03-{day:02}" for day in range(1, 32)), "2026-04-02"], 1000)
    jobs = (f"{n}|{line(day, 21, 21, 2, 2, 'gpu:a100=2')}" for n, day in days)
    lab.write("logs/rent.txt", sacct(*jobs, header=HEADER))
    lab.at("2026-04-20")
    lab.run()
    told = " ".join(lab.ok("advise").out.split())
    assert "Move work to idle A100 (saturated)" in told
    assert "jobs already queue for them" in told
    assert "First consider" not in told
    lab.ok("report --format html")
    page = (lab.folder / "reports" / "ledger.html").read_text("utf-8")
    assert "gives the reasons" in page and "First consider" not in page


def test_a_draft_watches_the_objective(full):
    def bound(words):
        page = find_page(full.ledger, full.ok(f"decision new --json {words}").json["id"])
        (full.folder / page.name).unlink()
        return next(t["above"] for t in page.data["review_triggers"] if t["name"] == "slow-queue")

    full.settings(SETTINGS + "target_p95_hours: 2\n")
    try:
        assert [int(bound(words)) for words in ("", "--target-p95 0.5")] == [7200, 1800]
    finally:
        full.settings(SETTINGS)


def test_a_queueing_option_shows_its_wait_and_keeps_it_once_accepted(full, lab):
    records.copy_of(full, lab)
    options = [
        records.option("as-is", "on-demand", status_quo=True),
        records.option("wait", "queueing"),
        records.option("more", "queueing", devices=4, committed_rate=2),
    ]
    data = records.record(chosen="wait", options=options)
    data["evidence"] |= {
        "demand": {"from": "2026-03", "to": "2026-03", "model": "A100"},
        "benchmark": {"unavailable": "None."},
    }
    records.write_page(lab, data)

    def waits():
        found = lab.ok("decision compare CDR-0001 --json").json["options"]
        told = [option["predicted_wait"] for option in found]
        return [one and (one["devices"], one["mean_wait_seconds"]) for one in told]

    assert waits() == [None, (8, 6 * HOUR), (12, 3 * HOUR)]
    lab.ok("decision accept CDR-0001")
    lab.settings(SETTINGS.replace("devices: 8}", "devices: 16}"))
    assert waits() == [None, (8, 6 * HOUR), (12, 3 * HOUR)]
    told = " ".join(lab.ok("decision compare CDR-0001").out.split())
    assert "the predicted wait on 12 devices is 3 h on average, and 12 h at p95" in told


@pytest.mark.integration
@pytest.mark.parametrize(
    ("keys", "devices", "message"),
    [("", 8, "The rented work has no job log"), (", ownership: rented, rate: 3", 4, "leave those")],
)
def test_committed_devices_are_not_counted_for_two_kinds_of_work(lab, keys, devices, message):
    sheets = "4}\n  typed: {kind: sheet, path: rows.csv}\nnodes:"
    settings = SETTINGS.replace("4}\nnodes:", sheets).replace("UTC", f"UTC{keys}")
    lab.settings(settings.partition("nodes:")[0] if keys else settings)
    lab.write("logs/jobs.txt", log())
    lab.write("rows.csv", sheet(("2026-02-15", 2000, 6000), ("2026-03-15", 2000, 6000)))
    lab.at("2026-04-20")
    lab.run()
    usual = records.option("as-is", "on-demand", status_quo=True)
    own = records.option("wait", "queueing", devices=4, committed_rate=2, model="A100")
    data = records.record(chosen="wait", options=[usual, own])
    data["evidence"]["demand"] = {"from": "2026-03", "to": "2026-03"}
    records.write_page(lab, data)
    told = lab.ok("decision compare CDR-0001 --json").json["options"][1]["predicted_wait"]
    assert told["devices"] == devices
    assert message in told["message"]
