"""The real BigQuery client against a stand-in that executes the SQL."""

import random

import pytest
from pydantic import ValidationError

from ledger_pipeline.posting.batches import collect
from ledger_pipeline.settings.gcp import GcpBilling
from ledger_pipeline.sources.gcp import client
from ledger_pipeline_tests.sources.gcp.bigquery_stand_in import TABLE, Refusal
from ledger_pipeline_tests.sources.gcp.exports import (
    A100,
    MACHINE,
    STORAGE,
    T4,
    UNUSED,
    daily,
    flattened,
    jsonl,
    line,
    parquet,
)
from ledger_pipeline_tests.sources.gcp.ledgers import by, from_files, from_table, states, totals

CORE = "N1 Predefined Instance Core running in Americas"


def varied_lines(*, is_detailed):
    draw = random.Random(7)
    credits = [("PROMOTION", -0.1), ("DISCOUNT", -0.033333), ("PROMOTION", -1e-6)]
    return [
        line(
            f"2026-03-{draw.choice([1, 31]):02}T{draw.choice([0, 23]):02}:00",
            draw.choice([A100, T4, STORAGE, CORE, A100]),
            draw.choice([1, 0.25, -1]),
            round(draw.uniform(-1, 9), 6),
            credits=draw.sample(credits, draw.randrange(4)),
            invoice=draw.choice(["202603", "202604"]),
            project=draw.choice(["vision", None]),
            labels=draw.choice([{}, {"team": "maps"}, {"Team": "o'neil", "x": "y"}]),
            project_labels=draw.choice([{}, {"team": "all"}]),
            system_labels=draw.choice([{}, {MACHINE: "a2-highgpu-8g"}, {UNUSED: "true"}]),
            **({"resource": {"name": draw.choice([*"abcdef", None])}} if is_detailed else {}),
        )
        for _ in range(80)
    ]


def parameters(request):
    return {item["name"]: item["parameterValue"]["value"] for item in request["queryParameters"]}


@pytest.mark.integration
@pytest.mark.parametrize(
    ("is_detailed", "spellings"), [(False, [jsonl]), (True, [parquet, flattened])]
)
def test_bigquery_and_files_give_the_same_facts(lab, bigquery, is_detailed, spellings):
    keys, rules = "project_from: 'tag:team'", "rules: [{when: {region: 'us-*'}, purpose: training}]"
    lines = bigquery.lines = varied_lines(is_detailed=is_detailed)
    from_table(lab, bigquery, keys, rules)
    lab.run()
    used = [
        one["usage"]["amount"] / 3600
        for one in lines
        if one["sku"]["description"] in (A100, T4) and UNUSED not in str(one["system_labels"])
    ]
    assert by(lab, "purpose")["training"][0] == sum(used)
    bill = sum(one["cost"] + sum(credit["amount"] for credit in one["credits"]) for one in lines)
    found = lab.query("select sum(lines), sum(bill_total)::double from bill_reconciliation")
    assert found == [(80, pytest.approx(bill, abs=1e-9))]
    assert bigquery.pages > 1
    record = lab.record()
    for spell in spellings:
        from_files(lab, keys, rules)
        lab.write("extracts/export", spell(lines))
        lab.run()
        assert lab.record() == record


def test_queries_are_tried_dry_capped_pruned_and_parameterised(lab, bigquery):
    bigquery.lines = [line("2026-03-02T00:00")] * 500 + [line("2026-02-02T00:00")]
    from_table(lab, bigquery, "max_bytes_billed: 2GiB, query_project: payer")
    lab.run()
    assert totals(lab) == (500, 1500)
    assert bigquery.pages == 0
    jobs = bigquery.queries
    assert [job["configuration"].get("dryRun") for job in jobs] == [True, False, True, False]
    assert {
        (job["jobReference"]["projectId"], job["jobReference"]["location"]) for job in jobs
    } == {("payer", "EU")}
    (request,) = bigquery.summing_queries()
    assert request["maximumBytesBilled"] == str(2 << 30)
    assert "_PARTITIONTIME >= @first_partition" in request["query"]
    assert "2026" not in request["query"]
    assert parameters(request)["first_partition"].startswith("2026-02-28")
    assert "usage from 2026-03-02 to 2026-03-02" in lab.ok("doctor").text


@pytest.mark.integration
def test_late_lines_are_found_and_an_expired_partition_retracts_nothing(lab, bigquery):
    bigquery.is_partitioned = False
    bigquery.lines = [line(f"2026-03-{day}T00:00") for day in (10, 11, 12)]
    from_table(lab, bigquery)
    lab.run()
    lab.run()
    assert len(bigquery.summing_queries()) == 1
    bigquery.lines = [*bigquery.lines[1:], line("2026-03-11T00:00", exported="2026-05-01T00:00")]
    lab.run()
    assert totals(lab) == (4, 12)
    asked = parameters(bigquery.summing_queries()[-1])
    assert (asked["usage_from"][:10], asked["usage_until"][:10]) == ("2026-03-11", "2026-03-12")


def test_an_empty_result_is_unknown_and_not_idle(lab, bigquery):
    from_table(lab, bigquery)
    assert "has no lines from 2026-03" in lab.run().text
    assert "has no lines from 2026-03" in lab.ok("doctor", status=1).text
    assert states(lab)["2026-03"] == "incomplete"
    assert lab.query("select count(*) from ledger_rows") == [(0,)]


def denied(message):
    return Refusal(403, "accessDenied", f"Access Denied: {message}")


@pytest.mark.parametrize(
    ("step", "refusal", "message"),
    [
        ("job", Refusal(403, "quotaExceeded", "Custom quota exceeded"), "quota is used up"),
        ("job", Refusal(400, "bytesBilledLimitExceeded", "Too much"), "`max_bytes_billed`"),
        ("query", denied("User does not have bigquery.jobs.create"), "BigQuery Job User"),
        ("table", denied("Permission bigquery.tables.get denied"), "BigQuery Data Viewer"),
        ("table", Refusal(404, "notFound", "Not found: Dataset"), "no such table"),
        ("page", Refusal(400, "invalid", "Bad page token"), "Bad page token"),
    ],
)
def test_a_refusal_is_named_and_yields_no_facts(lab, bigquery, step, refusal, message):
    bigquery.lines = [line("2026-03-02T00:00"), *daily("2026-03", 1, 9)]
    bigquery.refusals[step] = [refusal]
    from_table(lab, bigquery)
    batch = collect(lab.ledger, "gcp")
    assert message in batch.failure and TABLE in batch.failure
    assert not batch.tables


def test_a_query_above_the_default_cap_is_never_run(lab, bigquery):
    bigquery.estimate = 1 << 40
    from_table(lab, bigquery)
    assert (
        "scan 1,024.0 GiB, which is above `max_bytes_billed` (100.0 GiB)" in lab.run(status=1).text
    )
    assert [job["configuration"]["dryRun"] for job in bigquery.queries] == [True]


def test_a_passing_fault_is_retried_and_a_lasting_one_is_given_up(bigquery, monkeypatch):
    source = GcpBilling(kind="gcp-billing", table=TABLE, endpoint=bigquery.url)
    bigquery.refusals["table"] = [Refusal(503, "backendError", "Backend error")]
    assert client.BigQuery(source).describe().is_partitioned
    monkeypatch.setattr(client, "RETRY_SECONDS", 0)
    bigquery.refusals["table"] = [Refusal(403, "rateLimitExceeded", "Too fast")]
    with pytest.raises(client.LedgerError, match="quota is used up"):
        client.BigQuery(source).describe()


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"table": TABLE, "path": "extracts"},
        {"table": "acme.billing.gcp_billing_export_*"},
        {"table": "billing.export"},
        {"table": "a.b.c` where false --"},
        {"path": "extracts", "location": "EU"},
    ],
)
def test_settings_that_cannot_work_are_refused(keys):
    with pytest.raises(ValidationError, match="`table`"):
        GcpBilling(kind="gcp-billing", **keys)
