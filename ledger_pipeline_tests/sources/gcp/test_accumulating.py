"""Extracts overlap, arrive late and go away. Each line must still count exactly once."""

import shutil

import pytest

from ledger_pipeline.posting.batches import collect
from ledger_pipeline.sources.gcp.scan import Scanner
from ledger_pipeline_tests.sources.gcp.exports import T4, flattened, jsonl, line, parquet
from ledger_pipeline_tests.sources.gcp.ledgers import from_files, notes, reconciled, totals

pytestmark = pytest.mark.integration
FIRST, SECOND, THIRD = (line(f"2026-03-0{day}T00:00", hours=day, cost=day) for day in (1, 2, 4))


def deliver(lab, **files):
    from_files(lab)
    for name, lines in files.items():
        lab.write(f"extracts/{name.replace('_', '-')}.jsonl", jsonl(lines))
    lab.run()


def test_overlapping_extracts_count_once_but_identical_lines_in_one_all_count(lab):
    twins = [FIRST, FIRST, SECOND]
    lab.write("extracts/again.parquet", parquet(twins))
    lab.write("extracts/again.csv", flattened([FIRST, SECOND]))
    lab.write("extracts/pasted.jsonl", jsonl([FIRST]).replace("Tesla A100", "Tesla\xa0A100"))
    deliver(lab, week=twins, copy=twins, later=[SECOND, THIRD])
    assert totals(lab) == (8, 8)
    assert reconciled(lab) == [("2026-03", 4, 8, 8, 0)]


def test_a_batch_split_between_files_adds_up_in_whatever_order_they_come(lab):
    other_machine = FIRST | {"labels": [{"key": "vm", "value": "b"}]}
    deliver(lab, a=[FIRST], export_000000000000=[SECOND])
    deliver(lab, b=[other_machine], export_000000000001=[SECOND])
    assert totals(lab) == (6, 6)


def test_shards_that_are_never_there_together_add_up_once(lab):
    deliver(lab, export_000000000000=[FIRST])
    (lab.folder / "extracts/export-000000000000.jsonl").unlink()
    deliver(lab, export_000000000001=[FIRST | {"labels": [{"key": "vm", "value": "b"}]}, SECOND])
    shutil.rmtree(lab.folder / ".cache")
    lab.run()
    assert totals(lab) == (4, 4)
    assert reconciled(lab) == [("2026-03", 3, 4, 4, 0)]


def test_a_shard_left_over_from_an_earlier_extract_adds_nothing(lab):
    lines = [line(f"2026-03-02T{hour:02}:00") for hour in range(24)]
    deliver(lab, export_000000000000=[*lines, FIRST], export_000000000001=lines)
    assert totals(lab) == (25, 73)


def test_a_rotated_extract_retracts_nothing_and_late_lines_add(lab):
    deliver(lab, latest=[FIRST, FIRST, SECOND])
    late = line("2026-03-01T00:00", hours=1, cost=1, exported="2026-03-09T00:00")
    refund = line("2026-03-02T00:00", hours=-0.5, cost=-0.5, exported="2026-04-09T00:00")
    deliver(lab, latest=[FIRST, late, refund])
    assert totals(lab) == (4.5, 4.5)
    lab.write("extracts/latest.jsonl", "")
    assert "latest.jsonl: it has no lines" in collect(lab.ledger, "gcp").failure
    shutil.rmtree(lab.folder / "extracts")
    assert "no file is at extracts" in lab.run(status=1).text
    assert totals(lab) == (4.5, 4.5)


def test_only_new_files_and_those_that_share_their_days_are_read(lab, monkeypatch):
    deliver(lab, a=[FIRST], b=[SECOND])
    before, read, scan = lab.record(), [], Scanner.scan
    monkeypatch.setattr(Scanner, "scan", lambda *given: read.append(given[1].name) or scan(*given))
    deliver(lab, c=[SECOND])
    assert read == ["extracts/c.jsonl", "extracts/b.jsonl"]
    assert lab.record() == before


def test_two_sources_that_reach_the_same_lines_count_them_once(lab):
    lab.at("2026-05-20")
    source = "{kind: gcp-billing, path: extracts}"
    lab.settings(f"{{fleet: synthetic, start: 2026-03, sources: {{a: {source}, b: {source}}}}}")
    no_account = [one | {"billing_account_id": None} for one in (FIRST, SECOND)]
    lab.write("extracts/export.jsonl", jsonl(no_account))
    assert "counted once" in lab.run().text + notes(lab)
    assert totals(lab) == (3, 3)


def test_restating_drops_what_the_files_no_longer_have(lab):
    deliver(lab, latest=[FIRST, FIRST, SECOND])
    lab.write("extracts/latest.jsonl", jsonl([FIRST]))
    lab.ok("restate 2026-03 --source gcp --reason 'the wrong account was extracted'")
    assert totals(lab) == (1, 1)


def test_the_detailed_export_adds_the_hosts_of_attached_gpus_and_doubles_nothing(lab):
    at, core = "2026-03-02T00:00", "N1 Predefined Instance Core running in Americas"
    deliver(lab, standard=[line(at, T4, 2, 0.7), line(at, core, 12, 0.9)])
    assert totals(lab) == (2, 0.7)
    assert "without the host" in lab.query("select notes from ledger_rows")[0][0]

    def on(machine, *what):
        return line(at, *what, exported="2026-03-03T00:00", resource={"name": machine})

    gpus = [on("a", T4, 1, 0.35), on("b", T4, 1, 0.35)]
    deliver(lab, detailed=[*gpus, *(on(machine, core, 4, 0.3) for machine in "abc")])
    assert totals(lab) == (2, 1.3)
    assert reconciled(lab) == [("2026-03", 5, 1.6, 1.3, 0.3)]


def test_an_extract_without_export_times_is_not_added_to_one_with_them(lab):
    untimed = {name: value for name, value in SECOND.items() if name != "export_time"}
    deliver(lab, timed=[SECOND], untimed=[untimed, untimed])
    assert totals(lab) == (4, 4)
    assert "differ" in notes(lab)
