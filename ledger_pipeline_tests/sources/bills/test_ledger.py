"""What all bills share, from the file to the rollup."""

import shutil
from decimal import Decimal

import pytest

from ledger_pipeline_tests.sources.bills.synthetic import (
    as_csv,
    as_gzip,
    as_parquet,
    as_zip,
    azure,
    cur,
    focus,
    snake_case,
)
from ledger_pipeline_tests.sources.gcp import exports


def gcp_lines(usage, account):
    """Google bills each GPU, and the host apart."""
    host = "A2 Instance Core running in Americas"
    return [
        exports.line(f"{day}T00:00", *what, billing_account_id=account)
        for day, hours, cost in usage
        for what in [(exports.A100, hours * 8, round(cost - 1, 3)), (host, hours * 96, 1)]
    ]


@pytest.mark.integration
def test_one_month_gives_the_same_figures_in_every_format(bills):
    usage = [(f"2026-03-{day:02}", day / 4, round(day * 8.193, 3)) for day in range(1, 32)]
    legacy = [cur("BoxUsage:p4d.24xlarge", hours, cost, day) for day, hours, cost in usage]
    words = "$32.77 per On Demand Linux p4d.24xlarge Instance Hour"
    open_lines = [focus("AWS", words, hours, cost, day) for day, hours, cost in usage]
    azure_lines = [azure("ND96asr_v4", hours, cost, day) for day, hours, cost in usage]

    def of(account, lines):
        keys = ("lineItem/UsageAccountId", "SubAccountId", "SubscriptionId")
        return [line | {key: str(account) for key in keys if key in line} for line in lines]

    files = {
        "legacy": ("aws-cur", as_csv(of(1, legacy))),
        "gzip": ("aws-cur", as_gzip(snake_case(of(2, legacy)))),
        "zip": ("aws-cur", as_zip(of(3, legacy))),
        "parquet": ("aws-cur", as_parquet(snake_case(of(4, legacy)))),
        "focus": ("focus", as_csv(of(5, open_lines))),
        "focus-parquet": ("focus", as_parquet(of(6, open_lines))),
        "azure": ("azure-cost", as_csv(of(7, azure_lines))),
        "azure-parquet": ("azure-cost", as_parquet(of(8, azure_lines))),
        "gcp": ("gcp-billing", exports.jsonl(gcp_lines(usage, "A"))),
        "gcp-parquet": ("gcp-billing", exports.parquet(gcp_lines(usage, "B"))),
        "gcp-csv": ("gcp-billing", exports.flattened(gcp_lines(usage, "C"))),
    }
    bills.put({name: content for name, (_, content) in files.items()})
    sources = "".join(
        f"  {name}: {{kind: {kind}, path: in/{name}}}\n" for name, (kind, _) in files.items()
    )
    # These read files again, and so add nothing, not even a NOT-RUN row.
    again = "  twice: {kind: aws-cur, path: in/legacy}\n  x: {kind: gcp-billing, path: in/gcp}\n"
    # And this is the first account's bill in another format.
    bills.put({"same": as_csv(of("001", open_lines))})
    again += "  same: {kind: focus, path: in/same}\n"
    bills.lab.settings(f"fleet: lab\nstart: 2026-03\nsources:\n{sources}{again}")
    bills.lab.run()
    # The days of March add up to 496.
    assert bills.figures("source") == dict.fromkeys(files, (496 / 4 * 8, 4063.728))
    assert bills.lab.query("from ledger_rows where purpose = 'NOT-RUN'") == []
    models = "select distinct device_model from ledger_rows where device_hours > 0"
    assert bills.lab.query(models) == [("A100 40GB",)]
    assert bills.month()[0] == "closed"
    assert bills.lab.query("from hourly_demand where source not like 'gcp%'") == []

    record = bills.lab.record()
    shutil.rmtree(bills.lab.ledger.cache)
    bills.lab.run()
    assert bills.lab.record() == record


@pytest.mark.integration
def test_an_unknown_accelerator_is_named_and_can_be_declared_after_its_bill_is_gone(bills):
    lines = [cur("BoxUsage:p9.48xlarge", 2, 300), cur("BoxUsage:g5.xlarge", 1, 1)]
    assert "p9.48xlarge (300.00 USD)" in bills.read("aws-cur", lines).text
    assert bills.figures("device_model") == {None: (None, 300), "A10G": (1, 1)}
    assert bills.month()[0] == "incomplete"

    bills.remove("bill.csv")
    bills.put({"april.csv": [cur("BoxUsage:m5.large", 1, 1, "2026-04-02")]})
    declared = """accelerators:
      - {instance_type: p9.48xlarge, model: X100, count: 8}
      - {instance_type: g5.xlarge, model: Ours, count: 2}"""
    bills.configure("aws-cur", more=declared)
    bills.lab.run()
    assert bills.figures("device_model") == {"X100": (16, 300), "Ours": (2, 1)}
    assert bills.month()[0] == "closed"


@pytest.mark.integration
def test_a_lump_is_left_out_until_its_dates_are_given(bills):
    def block(cost, day, kind="Fee"):
        return cur("USE2-CapacityBlockFee:p5.48xlarge", 1, cost, day, kind=kind)

    lines = [block(1000, "2026-03-10"), block(-100, "2026-04-20", "Refund"), block(7, "2026-04-25")]
    bills.read("aws-cur", lines)
    assert bills.total() is None
    assert "CapacityBlockFee:p5.48xlarge (1000.00 USD)" in bills.month()[1]

    spread = (
        "prepaid: [{source: cloud, match: '*Fee:p5.48xlarge', from: 2026-03-30, to: 2026-04-05}]"
    )
    bills.configure("aws-cur", more=spread)
    bills.lab.run()
    assert bills.lab.query("select count(*), sum(spend) from ledger_rows") == [(7, 900)]
    assert bills.figures("month(usage_date)") == {3: (0, 257.142857), 4: (0, 642.857143)}
    # April's purchase came after the entry's dates, so it still waits for its own.
    assert [bills.month(month)[0] for month in ("2026-03", "2026-04")] == ["closed", "incomplete"]


@pytest.mark.integration
def test_a_long_line_is_cut_at_midnight_and_only_hourly_lines_are_demand(bills):
    lines = [
        cur("BoxUsage:g5.xlarge", 100, 10, "2026-03-30T12", hours=72),
        cur("BoxUsage:p5.48xlarge", 1.5, 147, "2026-03-05T07", hours=1),
        cur("UnusedBox:p5.48xlarge", 1, 98, "2026-03-05T08", hours=1),
    ]
    bills.read("aws-cur", lines)
    cut = "from ledger_rows where device_model = 'A10G'"
    assert bills.lab.query(f"select round(device_hours, 2)::double {cut} order by usage_date") == [
        (16.67,), (33.33,), (33.33,), (16.67,),
    ]  # fmt: skip
    assert bills.lab.query(f"select sum(device_hours), sum(spend) {cut}") == [(100, 10)]
    assert bills.lab.query(
        "select hour(hour_at), device_model, mean_devices, peak_devices from hourly_demand"
    ) == [(7, "H100", 12, None)]


@pytest.mark.integration
def test_another_currency_needs_a_rate_for_each_day(bills):
    lines = [
        cur("BoxUsage:g5.xlarge", 1, 10, day, lineItem__CurrencyCode="EUR")
        for day in ("2026-03-02", "2026-03-20")
    ]
    late = "{currency: EUR, from: 2026-03-15, rate: 1.2}"
    assert "EUR" in bills.read("aws-cur", lines, more=f"rates: [{late}]", status=1).text
    bills.read(
        "aws-cur", lines, more=f"rates: [{late}, {{currency: EUR, from: 2026-01-01, rate: 1.1}}]"
    )
    assert bills.total() == (2, 23)
    assert bills.lab.query("select currency, bill_total from bill_reconciliation") == [("EUR", 20)]


@pytest.mark.integration
def test_what_covers_a_month(bills):
    def unbilled(start, **more):
        return cur("Requests", 1, 1, start, bill__InvoiceId="", **more)

    bills.configure("aws-cur", start="2025-08")
    lines = [
        unbilled("2025-08-01", hours=31 * 24),
        *(unbilled(f"2025-09-{day:02}") for day in range(1, 8)),
        unbilled("2025-09-01", hours=30 * 24),
        cur("Requests", 1, 1, "2025-10-02"),
        unbilled("2025-11-30T23", hours=1),
        unbilled("2025-12-01", kind="Tax", hours=31 * 24),
        *(cur("Upfront", 1, 1, "2026-01-02", kind="Fee"), unbilled("2026-01-03")),
        cur("Requests", 1, 1, "2026-02-28", bill__BillingPeriodStartDate="2026-03-01T00:00:00Z"),
    ]
    bills.put({"bill.csv": lines})
    bills.lab.run("--through 2026-03")
    assert bills.lab.query(
        "select month from monthly_rollup where state = 'closed' order by 1"
    ) == [
        ("2025-08",),
        ("2025-10",),
        ("2025-11",),
    ]


@pytest.mark.integration
def test_a_held_bill_changes_nothing_until_it_is_restated(bills):
    lines = [cur("BoxUsage:g5.xlarge", 4, 4), cur("BoxUsage:g5.xlarge", 5, 5, "2026-03-03")]
    bills.read("aws-cur", lines)
    assert "restate 2026-03" in bills.read("aws-cur", lines[:1], status=1).text
    assert bills.total() == (9, 9)
    bills.lab.ok("restate 2026-03 --source cloud --reason withdrawn")
    assert bills.total() == (4, 4)


# Rows, billed cost and effective cost, worked out apart from this project.
PUBLIC = {
    "focus-1.0-multicloud.csv": ("focus", 1000, "20.520226729", "14.976514186"),
    "aws-cur-legacy-2023-11.csv": ("aws-cur", 1281, "1.682308697", "1.682308697"),
    "aws-cur-snakecase-marketplace.csv": ("aws-cur", 2, "0", "0"),
    "aws-cur-savingsplan-final.csv": ("aws-cur", 3, "30", "0.3"),
    "aws-cur-savingsplan-not-final.csv": ("aws-cur", 3, "30", "0.3"),
    "aws-cur-legacy-bucket": ("aws-cur", 6190, "29684.780682465", "29684.780682465"),
    "azure-ea-actual.csv": ("azure-cost", 11, "8.545007787", "8.545007787"),
    "azure-ea-amortized.csv": ("azure-cost", 28, "16.296932137", "16.296932137"),
    "azure-mca-camelcase.csv": ("azure-cost", 4, "0.000026241", "0.000026241"),
    "azure-payg-german-headers.csv": ("azure-cost", 1, "0.075", "0.075"),
}


@pytest.mark.integration
def test_public_files_give_their_totals_or_a_refusal(bills, samples):
    kinds = {name: kind for name, (kind, *_) in PUBLIC.items()}
    kinds |= {"oci-cost-report.csv": "focus", "azure-ea-no-rows.csv": "azure-cost"}
    sources = "".join(
        f"  s{number}: {{kind: {kind}, path: '{samples}/cloud/{name}', cost: billed}}\n"
        for number, (name, kind) in enumerate(kinds.items())
    )
    bills.lab.settings(f"fleet: lab\nstart: 2018-08\nsources:\n{sources}")
    told = " ".join(bills.lab.run(status=1).text.split())
    assert "OCI's own cost report" in told
    assert "a header and no lines" in told
    totals = bills.lab.query(
        "select source, sum(lines), sum(billed_total), sum(effective_total), "
        "sum(accelerator_lines) from bill_reconciliation group by 1 order by 1"
    )
    assert totals == [
        (f"s{number}", lines, Decimal(billed), Decimal(effective), 10 if kind == "focus" else 0)
        for number, (kind, lines, billed, effective) in enumerate(PUBLIC.values())
    ]
    assert bills.figures("device_model") == {
        "A10G": (6.283056, 10.203683),
        "M60": (1.686667, 1.9228),
    }
