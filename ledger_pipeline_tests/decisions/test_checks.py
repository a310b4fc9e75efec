"""Each thing that a record must have is refused when it is absent."""

from pathlib import Path

import pytest

from ledger_pipeline_tests.decisions.records import (
    PAGE,
    PURCHASE,
    QUALITIES,
    QUOTE,
    option,
    page_text,
    record,
    start_lab,
    trigger,
    write_page,
)

ABSENT = object()
REQUIRED = [
    *("id", "date", "status", "owner", "review_date", "chosen", "confidence", "limitations"),
    *("scope.workloads", "scope.from", "scope.to", "reviewers.workload", "reviewers.budget"),
    *(f"capacity.{key}" for key in ("node_shape", "provider", "region", "hardware_family")),
    *(f"evidence.{key}" for key in record()["evidence"]),
    *(f"assumptions.1.{k}" for k in ("kind", "value", "unit", "source", "owner", "confidence")),
    *("assumptions", "assumptions.1.window", "demand_cases", "demand_cases.low", "options"),
    *(f"options.2.{key}" for key in QUALITIES),
    *(f"options.2.{k}" for k in ("kind", "on_demand_rate", "committed_hours", "committed_rate")),
    *("review_triggers", "review_triggers.1.owner"),
]


def changed(path, value):
    data = holder = record()
    *steps, last = [int(step) - 1 if step.isdigit() else step for step in path.split(".")]
    for step in steps:
        holder = holder[step]
    if value is ABSENT:
        del holder[last]
    else:
        holder[last] = value
    return data


@pytest.fixture(scope="module")
def drafts(shared_lab):
    shared_lab.write("empty.csv", "")
    return start_lab(shared_lab)


def refusal(lab, data):
    write_page(lab, data)
    before = lab.record()
    error = lab.ok("decision accept CDR-0001", status=1).err
    assert lab.record() == before
    return error


def test_a_complete_record_is_ready(drafts):
    write_page(drafts, record())
    assert drafts.ok("decision check").out == "CDR-0001: ready to accept.\n"


@pytest.mark.parametrize("path", REQUIRED)
def test_an_absence_is_refused(drafts, path):
    spelled = path.replace(".1.", "[1].").replace(".2.", "[2].")
    assert f"`{spelled}` is missing" in refusal(drafts, changed(path, ABSENT))


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("owner", "TODO", "is a placeholder"),
        ("owner", " ", "it is blank"),
        ("status", "rejected", "only a draft or proposed record"),
        ("supersedes", "CDR-0009", "never accepted"),
        ("reviewers.budget", "Training Lead", "name two people"),
        ("scope.to", "2025-01", "before it starts"),
        ("capacity.gpu_hours_per_month", "lots", "not a plain number"),
        ("capacity.gpu_hours_per_month", 35295, "is 35,295, but the chosen reserve holds 1,800"),
        ("evidence.benchmark", "https://example.org/b", "bare link"),
        ("evidence.benchmark", {"url": "https://example.org/b"}, "bare link"),
        ("evidence.benchmark", {"file": "https://example.org/b"}, "bare link"),
        ("evidence.benchmark", {"unavailable": None}, "exactly one of"),
        ("evidence.benchmark", {"file": "gone.csv"}, "there is no file gone.csv"),
        ("evidence.benchmark", {"file": "empty.csv"}, "is empty"),
        ("evidence.benchmark", {"file": "benchmark.csv", "sha256": "ab"}, "does not have the SHA"),
        ("evidence.benchmark", {"from": "2025-11", "to": "2025-12"}, "not something that the"),
        ("evidence.demand", {"from": "2026-01", "to": "2026-01"}, "no closed month"),
        ("evidence.operations", {"from": "2025-11", "to": "2025-12"}, "no job or utilisation"),
        ("metrics", ABSENT, "has no definition"),
        ("metrics.gpu_utilisation", "Busy over held.", "without completed work, failures and"),
        ("demand_cases.low", 2500, "must not fall"),
        ("assumptions", [], "at least one assumption"),
        ("assumptions.1.trigger", ABSENT, "needs `expires: DATE` or `trigger: NAME`"),
        ("assumptions.1.trigger", "lo", "Did you mean `low`"),
        ("assumptions.1.value", "plenty", "not a plain number"),
        ("assumptions.1.kind", "hunch", "'fact', 'forecast' or 'constraint'"),
        ("options.1.status_quo", ABSENT, "exactly one option with `status_quo: true`"),
        ("options", record()["options"][:1], "at least one option beside the status quo"),
        ("options.2.name", "as-is", "repeats the name"),
        ("options.2.reduction", "0.1", "has no bearing on the cost"),
        ("options.2.committed_rate", -1, "greater than or equal to 0"),
        ("options.2.quote", {k: QUOTE[k] for k in ("id", "date")}, "quote.approver` is missing"),
        ("options.3.unavailable", ABSENT, "`options[3].price` is missing"),
        ("options.3", option("own", "dedicated", **PURCHASE | {"salvage": 10**6}), "is above the"),
        ("options.3", option("own", "software-reduction", reduction=10), "between 0 and 1"),
        ("chosen", "own", "ruled out as unavailable"),
        ("chosen", "reserved", "Did you mean `reserve`"),
        ("review_triggers", [], "at least one trigger"),
        ("review_triggers.1.below", ABSENT, "is not measurable"),
        ("review_triggers.1.metric", ABSENT, "needs a `metric` or an `event`"),
        ("review_triggers.1.metric", "jobs_failed", "is daily"),
        ("review_triggers.1.closes", 2, "counts in two ways"),
        ("review_triggers.2.baseline", 0, "share of 0"),
        ("review_triggers.2", trigger("x", metric="forecast_error", above=15), "write 15% as"),
    ],
)
def test_a_fault_is_refused(drafts, path, value, cause):
    assert cause in refusal(drafts, changed(path, value))


def test_all_faults_come_at_once_with_their_lines(drafts):
    text = page_text(record())
    edits = {
        "date: '2026-01-05'": "date: 5 January",
        "  budget: finance-lead": "  budget: training-lead",
        "  region: us-east": "  region:",
        "    file: benchmark.csv": "    file: gone.csv",
        "  committed_rate: '2.20'": "  committed_rate: cheap",
        "  trigger: low": "  trigger: nothing",
    }
    lines = text.split("\n")
    expected = [lines.index(old) + 1 for old in edits]
    expected[3] -= 1  # The fault is the whole piece of evidence, which starts a line above.
    drafts.write(PAGE, "\n".join(edits.get(line, line) for line in lines))
    faults = drafts.ok("decision check CDR-0001 --json", status=1).json[0]["faults"]
    assert [fault["line"] for fault in faults] == sorted(expected)
    assert f"{PAGE}, line {expected[0]}: `date`" in drafts.cli("decision check").out


def test_a_comma_in_braces_never_shortens_a_number(drafts):
    text = page_text(record(demand_cases="CASES"))
    drafts.write(PAGE, text.replace("CASES", "{low: 2,100, base: 2,400, high: 3,300}"))
    assert "a comma splits a number" in drafts.ok("decision compare CDR-0001", status=1).err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "must start with front matter"),
        ("---\nid: CDR-0001\n", "must start with front matter"),
        ("---\n- a list\n---\n", "lines of `key: value`"),
        ("---\nid: CDR-0001\nowner: [\n---\n", "not valid YAML"),
        ("---\n---\n", "`owner` is missing"),
        ("---\nid: [1]\noptions: [3, {kind: [x]}]\nscope: 4\nmetrics: [a]\n---\n", "`scope`"),
    ],
)
def test_a_broken_page_gets_a_message(drafts, content, cause):
    drafts.write(PAGE, content)
    assert cause in drafts.ok("decision check CDR-0001", status=1).text
    assert drafts.cli("decision compare CDR-0001").status == 1
    assert drafts.cli("decision list").status == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_page_reads_the_same_however_it_was_saved(drafts, encoding):
    text = page_text(record()).replace("Reserve the base load", "Réserver la capacité")
    drafts.write(PAGE, text)
    clean = drafts.ok("decision compare CDR-0001").out
    saved = text.replace("kind: on-demand", "kind: On Demand").replace("\n  ", "\n\xa0\xa0")
    drafts.write(PAGE, saved.replace("\n", "\r\n").encode(encoding))
    assert drafts.ok("decision compare cdr-0001").out == clean


def test_the_record_in_the_manual_is_complete(drafts):
    manual = (Path(__file__).parents[2] / "docs" / "decisions.md").read_text("utf-8")
    header = manual.partition("```yaml\n")[2].partition("```")[0]
    drafts.write(PAGE, f"---\n{header}---\n")
    assert "ready to accept" in drafts.ok("decision check").out
