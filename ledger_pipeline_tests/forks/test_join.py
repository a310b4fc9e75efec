"""Two clones write, and their folders are brought together by git or by copying."""

import shutil
import subprocess

import pytest

from ledger_pipeline.journal.store import Journal
from ledger_pipeline_tests.decisions import records
from ledger_pipeline_tests.inputs import configure, cur, log_line, sacct, sheet
from ledger_pipeline_tests.lab import clone, copy_in
from ledger_pipeline_tests.servers import Webhook


def git(lab, *words):
    who = ["-c", "user.name=Lab", "-c", "user.email=lab@example.com"]
    subprocess.run(["git", *who, *words], cwd=lab.folder, check=True, capture_output=True)


def save(lab):
    git(lab, "add", "-A")
    git(lab, "commit", "-qm", "Record")


def pull(lab, other):
    git(lab, "pull", "-q", "--no-rebase", "--no-edit", str(other.folder), "HEAD")


def head(lab):
    return lab.ledger.journal().head


def spend(lab):
    return dict(lab.query("select source, sum(spend) from ledger_rows group by all"))


@pytest.fixture
def lab(lab):
    configure(lab)
    lab.at("2026-01-01")
    lab.ok(log_line("2026-01-01", 1, 1))
    return lab


@pytest.mark.integration
def test_after_a_git_merge_both_sides_rows_stand_and_a_second_fork_joins_too(lab):
    lab.write(".gitignore", ".cache/\n.locks/\n")
    git(lab, "init", "-q")
    save(lab)
    other = clone(lab)
    lab.ok(log_line("2026-01-01", 1, 10))
    other.ok(log_line("2026-01-01", 1, 100))
    other.ok("correct E2.1 --spend 200 --reason typo")
    heads = head(lab), head(other)
    save(lab), save(other), pull(lab, other)
    shutil.rmtree(lab.folder / ".locks")
    assert "`compute-ledger join-fork`" in lab.ok("status", status=1).err
    lab.at("2026-06-01")
    said = lab.ok("join-fork").out
    assert f"This side is {heads[0]}: git had" in said and "E3.2 is now E4.2" in said
    assert lab.query("select sum(spend), bool_or(is_reconstructed) from ledger_rows") == [
        (211, False)
    ]
    save(lab)
    # The colleague writes again before pulling, on commits that have been put away.
    other.ok("correct E3.2 --spend 300 --reason again")
    save(other), pull(other, lab)
    other.at("2026-06-02")
    assert "join-fork" in other.ok("status", status=1).err
    assert "already joined" in other.ok("join-fork").out
    save(other), pull(lab, other)
    lab.at("2026-06-02")
    assert spend(lab) == {"log": 311}
    for checkpoint in heads:
        lab.ok("verify", "--checkpoint", checkpoint)
    lab.ok("verify --checkpoint 3:0123456789ab", status=1)
    kept = next(p for p in lab.folder.glob("evidence/*") if b'"100"' in p.read_bytes())
    kept.write_bytes(kept.read_bytes().replace(b'"100"', b'"101"'))
    lab.ok("verify", status=1)


@pytest.mark.integration
def test_an_entry_that_both_corrected_is_reversed_once_and_the_user_picks_the_side(lab):
    other = clone(lab)
    lab.ok("correct E1.1 --spend 5 --reason ours")
    other.ok("correct E1.1 --spend 7 --reason theirs")
    theirs = head(other)
    copy_in(lab, other)
    again = clone(lab, "again")
    said = lab.ok("join-fork")
    assert "this folder wrote" in said.out and "spend 7" in said.err
    again.ok("join-fork", "--this", theirs)
    assert (spend(lab), spend(again)) == ({"log": 5}, {"log": 7})


def test_the_same_correction_on_both_sides_is_one_and_can_be_corrected_further(lab):
    other = clone(lab)
    lab.ok(log_line("2026-01-01", 1, 10)), lab.ok("correct E1.1 --spend 5 --reason ours")
    other.ok("correct E1.1 --spend 5 --reason theirs"), other.ok("correct E2.2 --void --reason no")
    copy_in(lab, other)
    assert lab.ok("join-fork").err == ""
    assert spend(lab) == {"log": 10}


@pytest.mark.integration
def test_clones_that_each_joined_the_other_count_nothing_twice(lab):
    other = clone(lab)
    lab.ok(log_line("2026-01-01", 1, 10)), other.ok(log_line("2026-01-01", 1, 100))
    copy_in(lab, other), copy_in(other, lab)
    lab.ok("join-fork"), other.ok("join-fork")
    other.ok("correct E3.1 --spend 20 --reason typo")
    copy_in(lab, other)
    lab.ok("join-fork"), lab.ok("verify")
    assert spend(lab) == {"log": 121}


@pytest.mark.integration
@pytest.mark.parametrize("steps", [1, 2])
def test_a_join_that_was_stopped_goes_on(lab, monkeypatch, steps):
    other, append, calls = clone(lab), Journal.append, []
    lab.ok(log_line("2026-01-01", 1, 10))
    other.ok(log_line("2026-01-01", 1, 100)), other.ok("correct E2.1 --spend 200 --reason typo")
    copy_in(lab, other)

    def stopping(*arguments):
        calls.append(append(*arguments))
        if len(calls) == steps:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "append", stopping)
        assert lab.cli("join-fork").status
    assert "join-fork" in lab.ok("status", status=1).err
    lab.ok("join-fork")
    assert spend(lab) == {"log": 211}
    assert "not forked" in lab.ok("join-fork").out


@pytest.mark.integration
def test_facts_count_once_even_those_whose_files_only_the_other_clone_had(lab):
    configure(lab, "typed", "cluster", "aws")
    lab.at("2026-04-10")
    lab.write("rows.csv", sheet(("2026-01-05", 1, 3)))
    lab.write("logs/a.txt", sacct((1, "2026-01-05", 2, 1), (9, "2026-04-05", 1, 1)))
    lab.write("bills/01.csv", cur(("2026-01-05", 1, 10)))
    lab.run()
    other = clone(lab)
    for side in (lab, other):
        side.write("logs/b.txt", sacct((2, "2026-01-06", 4, 1)))
    other.write("logs/c.txt", sacct((3, "2026-01-07", 8, 1)))
    other.write("bills/02.csv", cur(("2026-02-05", 1, 20), ("2026-02-06", 1, 40)))
    other.write("bills/03.csv", cur(("2026-03-05", 1, 100)))
    other.write("rows.csv", sheet(("2026-01-05", 1, 4)))
    other.ok("attest 2026-02 --source cluster --reason idle")
    other.run()
    lab.at("2026-04-11")
    lab.write("bills/02.csv", cur(("2026-02-05", 1, 19)))
    lab.write("rows.csv", sheet(("2026-01-05", 1, 5)))
    lab.run()
    copy_in(lab, other)
    lab.ok("join-fork")
    for _ in range(2):
        assert spend(lab) == {"log": 1, "typed": 5, "cluster": 0, "aws": 170}
        assert lab.query("select sum(owned_hours) from monthly_rollup") == [(15,)]
        assert lab.query("select state from monthly_rollup where month = '2026-02'") == [
            ("closed",)
        ]
        lab.cli("run")
    lab.ok("verify")


@pytest.mark.integration
def test_the_later_trigger_is_in_force_and_no_alert_is_sent_again(lab):
    with Webhook() as hook:
        configure(lab, extra=f"alerts: {{targets: ['{hook.url}']}}")
        other = clone(lab)
        other.ok("trigger commit --months 1 --rented-spend 1")
        other.at("2026-03-10"), lab.at("2026-03-11")
        other.run(), other.ok("alerts ack --all")
        lab.ok("trigger commit --months 3 --rented-spend 900")
        lab.run()
        sent = len(hook.messages)
        copy_in(lab, other)
        assert "both sides committed a trigger" in lab.ok("join-fork").err
        lab.run()
        assert len(hook.messages) == sent == 3
    assert lab.query("select months_needed, is_backdated from trigger_history") == [
        (1, False),
        (3, False),
    ]
    assert lab.query("select alert_key, is_delivered and is_acknowledged from alerts") == [
        ("month-incomplete:2026-02", True),
        ("purchase-trigger:2026-01", True),
    ]


@pytest.mark.integration
def test_two_decisions_with_one_id_both_stand_with_their_reviews(lab):
    shutil.rmtree(lab.folder / "journal")
    records.start_lab(lab)
    other = clone(lab)
    for side, title in ((lab, "Ours"), (other, "Theirs")):
        records.write_page(side, records.record(title=title))
        side.ok("decision accept CDR-0001")
        side.ok("decision review CDR-0001 --outcome retain")
    copy_in(lab, other, "decisions")
    assert "CDR-0001 is now CDR-0002" in lab.ok("join-fork").out
    assert lab.query("select decision_id, title, review_count from decisions") == [
        ("CDR-0001", "Ours", 1),
        ("CDR-0002", "Theirs", 1),
    ]
    lab.ok("verify"), lab.ok("decision show CDR-0002")
    review = lab.folder / "decisions/reviews/CDR-0002-review-1.md"
    review.write_text(review.read_text().replace("retain", "amend"))
    assert "closed review of CDR-0002 was edited" in lab.ok("verify", status=1).err
    review.unlink()
    assert "is gone" in lab.ok("verify", status=1).err


@pytest.mark.integration
def test_the_way_out_after_a_run_under_a_clock_that_was_ahead(lab):
    configure(lab, "typed")
    lab.write("rows.csv", sheet(("2026-01-01", 1, 3)))
    lab.at("2027-01-02")
    lab.run()
    ahead = head(lab)
    lab.at("2026-01-02")
    remedy = lab.ok(log_line("2026-01-02", 1, 10), status=1).err.split("`")[1]
    lab.ok(remedy.removeprefix("compute-ledger "))
    lab.ok(log_line("2026-01-02", 1, 10))
    lab.run(), lab.ok("verify", "--checkpoint", ahead)
    assert spend(lab) == {"log": 11, "typed": 3}
    assert lab.query("from alerts") == []


@pytest.mark.integration
def test_a_serving_commitment_of_the_other_side_fires_once(lab):
    lab.ok("trigger commit --months 2 --device-hours 500")
    other = clone(lab)
    lab.ok(log_line("2026-01-01", 1, 10)), lab.ok(log_line("2026-01-01", 2, 20))
    contract = other.write("contract.txt", "synthetic")
    other.ok("trigger", "serving", "--hours-per-month", 730, "--evidence", contract)
    assert len(other.run("--json").json["alerts"]) == 1
    copy_in(lab, other)
    lab.ok("join-fork"), lab.ok("verify")
    assert lab.run("--json").json["alerts"] == []
    assert lab.query("select alert_key from alerts") == [("purchase-trigger:serving-5-2",)]


@pytest.mark.integration
@pytest.mark.parametrize("is_ours_too", [False, True])
def test_a_decision_that_the_other_side_superseded_has_one_successor(lab, is_ours_too):
    shutil.rmtree(lab.folder / "journal")
    records.write_page(records.start_lab(lab), records.record())
    lab.ok("decision accept CDR-0001")
    other = clone(lab)
    for side, title, old in ((lab, "Ours", is_ours_too), (other, "Theirs", True)):
        terms = {"id": "CDR-0002", "title": title} | ({"supersedes": "CDR-0001"} if old else {})
        records.write_page(side, records.record(**terms), f"decisions/CDR-0002-{title}.md")
        side.ok("decision accept CDR-0002")
    copy_in(lab, other, "decisions")
    lab.ok("join-fork"), lab.ok("verify")
    assert lab.query("select status, supersedes, superseded_by from decisions") == [
        ("superseded", None, "CDR-0002" if is_ours_too else "CDR-0003"),
        ("accepted", "CDR-0001" if is_ours_too else None, None),
        ("accepted", None if is_ours_too else "CDR-0001", None),
    ]


@pytest.mark.integration
@pytest.mark.parametrize(
    ("ours", "theirs", "kept"),
    [("a", None, "a"), (None, "b", "b"), ("a", "a", "a"), ("a", "b", "a"), ("a", "b", "b")],
)
def test_a_source_that_either_side_renamed_counts_once(lab, ours, theirs, kept):
    def rename(side, name):
        renamed = f"{name}: {{kind: aws-cur, path: bills, renamed_from: aws}}"
        configure(side, renamed if name else "aws")

    lab.at("2026-04-10")
    rename(lab, None)
    lab.write("bills/01.csv", cur(("2026-01-05", 1, 10)))
    lab.run()
    other = clone(lab)
    for side, name, month, cost in ((lab, ours, "02", 20), (other, theirs, "03", 40)):
        rename(side, name)
        side.write(f"bills/{month}.csv", cur((f"2026-{month}-05", 1, cost)))
        side.run()
    copy_in(lab, other)
    rename(lab, kept)
    lab.ok("join-fork"), lab.run()
    assert spend(lab) == {"log": 1, kept: 70}


@pytest.mark.integration
def test_a_closed_month_that_a_join_moves_is_told_though_the_other_side_raised_alerts(lab):
    lab.at("2026-03-10")
    other = clone(lab)
    lab.ok(log_line("2026-01-02", 1, 10))
    other.ok(log_line("2026-01-03", 1, 100)), other.run()
    copy_in(lab, other)
    assert "from $11 to $111" in lab.ok("join-fork").err
    assert "from $1 to $111" in lab.run().out
