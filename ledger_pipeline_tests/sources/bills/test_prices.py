"""What synthetic lines cost: discounts, cash, hours for nothing and prices beyond belief."""

import pytest

from ledger_pipeline_tests.sources.bills.synthetic import as_csv, azure, cur, focus, snake_case
from ledger_pipeline_tests.sources.gcp import exports

LAST = "2026-03-31"


def read_each(bills, sources):
    """One run of several sources, each with its keys and its file."""
    bills.put({name: content for name, (_, content) in sources.items()})
    listed = "".join(
        f"  {name}: {{path: in/{name}, kind: {keys}}}\n" for name, (keys, _) in sources.items()
    )
    bills.lab.settings(f"fleet: lab\nstart: 2026-03\nsources:\n{listed}")
    bills.lab.run("--through 2026-03")


@pytest.mark.integration
def test_free_hours_and_unusual_prices_are_named_for_every_biller(bills):
    def google(cost, **more):
        return "gcp-billing", exports.jsonl(
            [exports.line(f"{LAST}T10:00", hours=7, cost=cost, **more)]
        )

    t4 = azure("NC4as_T4_v3", 1, 220, ChargeType="Purchase", Frequency="Recurring")
    h100 = "ND96isr_H100_v5"
    covered = [("COMMITTED_USAGE_DISCOUNT", -21)]
    read_each(
        bills,
        {
            "aws": ("aws-cur", [cur("BoxUsage:p5.48xlarge", 24, 0)]),
            "plan": ("azure-cost", [t4, azure(h100, 24, 0, LAST, PricingModel="SavingsPlan")]),
            "other": ("azure-cost", [t4, azure(h100, 9, 0, LAST, PricingModel="Reservation")]),
            "paid": ("azure-cost", [t4, azure("NC4as_T4_v3", 9, 0, LAST, ReservationId="r")]),
            "focus": ("focus", [focus("Oracle", "Compute - GPU - H100", 8, 0, LAST)]),
            "gcp": google(0, billing_account_id="a"),
            "covered": google(21, billing_account_id="b", credits=covered),
            "dear": google(7000, billing_account_id="c"),
            "cheap": ("aws-cur", [cur("BoxUsage:p5.48xlarge", 2400, 98)]),
        },
    )
    found = bills.lab.query("""
        select source, is_covered, regexp_extract(notes, 'cost nothing|usual range')
        from source_coverage where month = '2026-03'
    """)
    free, unusual, plain = (False, "cost nothing"), (True, "usual range"), (True, None)
    assert {source: tuple(rest) for source, *rest in found} == {
        "aws": free, "plan": free, "other": free, "paid": plain, "focus": free, "gcp": free,
        "covered": plain, "dear": unusual, "cheap": unusual,
    }  # fmt: skip


@pytest.mark.integration
def test_discounts_count_once_and_cash_counts_on_its_day(bills):
    def usage(hours, **more):
        return cur("BoxUsage:p5.48xlarge", hours, 1000, discount__TotalDiscount=-200, **more)

    net = {"lineItem__NetUnblendedCost": 800}
    listed = cur("BoxUsage:p5.48xlarge", 0, -200, kind="EdpDiscount")
    year = {"hours": 8760, "ChargeCategory": "Purchase", "SkuMeter": "HeavyUsage:g5.xlarge"}
    marked = as_csv(
        [
            {"SubscriptionId": ""} | azure("NC6", 1, 1, SubscriptionId=name)
            for name in ("\ufefflab", "lab")
        ]
    )
    read_each(
        bills,
        {
            "net": ("aws-cur, cost: billed", snake_case([usage(10, **net)])),
            "gross": ("aws-cur", snake_case([usage(11)])),
            "listed": ("aws-cur, cost: billed", [usage(12, **net), listed]),
            "cash": ("focus, cost: billed", [focus("AWS", "", "", 3650, EffectiveCost=0, **year)]),
            "term": ("focus", [focus("AWS", "", "", 365, ChargeFrequency="One-Time", **year)]),
            "marked": ("azure-cost", "\ufeff".encode() + marked),
        },
    )
    assert bills.figures("source || (usage_date > '2026-03-31')", "spend") == {
        "netfalse": (800,), "grossfalse": (800,), "listedfalse": (800,), "cashfalse": (3650,),
        "termfalse": (30,), "termtrue": (335,), "markedfalse": (2,),
    }  # fmt: skip
    assert bills.figures("project")["lab"] == (2, 2)
    billed = (
        "select billed_total from bill_reconciliation where source in ('net', 'gross', 'listed')"
    )
    assert bills.lab.query(billed) == [(800,)] * 3


@pytest.mark.integration
def test_free_hours_after_an_undated_lump_point_to_it_and_not_to_logging_its_cost(bills):
    fee = cur("CapacityBlockFee:p5.48xlarge", 1, 900, "2026-02-20", kind="Fee")
    bills.configure("aws-cur", start="2026-02")
    bills.put({"bill": as_csv([fee, cur("BoxUsage:p5.48xlarge", 24, 0, LAST)])})
    bills.lab.run("--through 2026-03")
    [(state, notes)] = bills.lab.query("select state, notes from monthly_rollup order by month")[1:]
    assert state == "incomplete"
    assert "an earlier prepaid lump may pay for them" in notes
    assert "log any cost" not in notes
