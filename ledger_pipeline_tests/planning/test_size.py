import hashlib
import json

import pytest

from ledger_pipeline.journal.records import SizingPass

HEADER = "configuration,devices,throughput,p95_latency_seconds,quality_gate,cost,quote\n"
# Synthetic. The fastest and largest comes first, and the smallest three each miss in one way.
RESULTS = HEADER + (
    "eight,8,900,0.4,pass,200000,Q-8\n"
    "four dear,4,420,1.1,pass,120000,\n"
    "four,4,400,2.0,pass,90000,Q-4\n"
    "two quantised,2,450,0.9,fail,50000,\n"
    "two batched,2,410,3.5,pass,50000,\n"
    "one,1,150,1.0,pass,25000,\n"
)
TARGET = "--min-throughput 400 --max-latency 2"


@pytest.fixture
def size(cli, tmp_path):
    def run(text, flags=TARGET, status=0):
        (tmp_path / "r.csv").write_text(text, encoding="utf-8")
        return cli(f"size r.csv {flags}", status)

    return run


def test_the_smallest_that_clears_wins_and_each_loser_has_a_reason(size):
    found = size(RESULTS, f"{TARGET} --json").json
    assert (found["chosen"], found["devices"]) == ("four", 4)
    assert {c["configuration"]: c["why_lost"] for c in found["candidates"]} == {
        "one": "throughput 150 is below 400",
        "two quantised": "fails the quality gate",
        "two batched": "latency 3.5 is above 2",
        "four": None,
        "four dear": "clears the target at the same size, but costs more",
        "eight": "clears the target, but is larger than four",
    }


def test_it_says_when_none_clears(size):
    flags = "--min-throughput 500 --max-cost 150000"
    text = size(RESULTS, flags).out
    assert "None of the candidates clears the target" in text
    assert "cost 200000 is above 150000" in text
    assert size(RESULTS, f"{flags} --json").json["chosen"] is None


def test_what_was_not_measured_clears_nothing(size):
    text = size(HEADER + "a,1,500,,pass,,\nb,1,500,1,,,\n8 GPUs total,8,500,1,pass,,\n").out
    assert "Chosen: 8 GPUs total" in text
    assert "latency is not known" in text and "has no quality-gate result" in text


def test_a_cheaper_larger_candidate_and_a_missing_quote_are_pointed_out(size):
    text = size(HEADER + "big card,1,500,1,pass,30000,\nsmall cards,2,500,1,pass,9000,\n").out
    assert "small cards is larger but cheaper" in text and "hypothetical" in text


@pytest.mark.parametrize(
    "text",
    [
        "configuration,devices,accepted_tasks_per_gpu_hour,p95_latency_seconds,quality_gate\n"
        "node,4,100,1.8,pass\n",
        "\ufeffResults\n\nCandidate;GPUs;Throughput;Latency (ms);Quality Gate;Cost (EUR)\n"
        "node;4;400,0;1800;PASSED;1.234,50 €\nTotal;4;400,0;;;\n",
    ],
)
def test_other_columns_and_spellings(size, text):
    [found] = size(text, f"{TARGET} --json").json["candidates"]
    assert (found["throughput"], found["latency_seconds"], found["why_lost"]) == (400, 1.8, None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER, "no candidates"),
        (HEADER + "a,0,1,1,pass,,\n", "line 2: the number of devices"),
        (HEADER + "a,1,1,-1,pass,,\n", "line 2: p95_latency_seconds -1 is negative"),
        (HEADER + "a,1,1,1,0.93,,\n", "neither pass nor fail"),
        (HEADER + "a,1,1,1,pass,,\nA,2,1,1,pass,,\n", "line 3: duplicate configuration"),
        (HEADER + "a,1,1,1,pass,$5,\nb,2,1,1,pass,€5,\n", "several currencies"),
        ("configuration,devices,quality_gate\na,1,pass\n", "--min-throughput needs a column"),
    ],
)
def test_a_fault_in_the_results_is_named(size, text, cause):
    assert cause in size(text, status=1).err


def test_a_target_must_be_stated(size):
    assert "state the target" in size(RESULTS, "", status=2).err


def test_a_ledger_freezes_each_distinct_pass_once(lab):
    lab.settings("{fleet: lab, start: 2026-01}")
    path = lab.write("inputs/r.csv", RESULTS)
    lab.ok(f"size {path} {TARGET}")
    before = lab.record()
    lab.ok(f"size {path} {TARGET}")
    assert lab.record() == before
    lab.ok(f"size {path} --min-throughput 5000")

    first, second = lab.ledger.journal().records(SizingPass)
    assert (first.file, first.chosen, first.devices) == ("inputs/r.csv", "four", 4)
    assert first.target == {"min_throughput": "400", "max_latency": "2"}
    assert first.evidence[0] == hashlib.sha256(RESULTS.encode()).hexdigest()
    assert json.loads(before[f"evidence/{first.evidence[1]}"])["chosen"] == "four"
    assert second.chosen is None
