"""Commitments and on-demand rates, from synthetic bills. Each figure follows from their prices."""

from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

import pytest

from ledger_pipeline.planning.signed import doubts_about
from ledger_pipeline.planning.standing import read_standing
from ledger_pipeline.warehouse.commitments import Signed, each_once
from ledger_pipeline.warehouse.queries import open_warehouse
from ledger_pipeline_tests.decisions import records
from ledger_pipeline_tests.sources.bills.synthetic import as_csv, azure, cur, focus
from ledger_pipeline_tests.sources.gcp import exports

P4D, NC24 = "BoxUsage:p4d.24xlarge", "NC24ads_A100_v4"
MARCH = [str(date(2026, 3, 1) + timedelta(day)) for day in range(31)]
SIGNED = """select kind, devices::double, committed_rate::double, ends_on::varchar,
    used_share::double from commitments order by devices, name"""


def bill(lab, kind, lines, more=""):
    lab.at("2026-04-10")
    lab.settings(f"fleet: a\nstart: 2026-03\nsources:\n  b: {{kind: {kind}, path: in}}\n{more}")
    is_gcp = kind == "gcp-billing"
    lab.write(f"in/b.{'jsonl' if is_gcp else 'csv'}", (exports.jsonl if is_gcp else as_csv)(lines))
    lab.run()


def rate(lab):
    with lab.clock(), open_warehouse(lab.ledger) as db:
        rates = read_standing(db, lab.ledger, date(2026, 4, 10)).on_demand_rates
    [found] = rates.values()
    return found.price, found.basis


def reserved(day, name, hours, cost):
    terms = {"reservation__ReservationARN": f"arn/{name}", "reservation__EffectiveCost": cost}
    listed = {"pricing__publicOnDemandCost": hours * 24}
    return cur(P4D, hours, 0, day, kind="DiscountedUsage", **terms, **listed)


def test_reservations_of_one_type_stay_apart_with_their_ends_and_idle_hours(lab):
    fee = cur("HeavyUsage:p4d.24xlarge", 1488, 11904, MARCH[0], hours=744, kind="RIFee") | {
        "reservation/ReservationARN": "arn/two",
        "reservation/EndTime": "2027-01-01T00:00:00.000Z",
        "reservation/UnusedQuantity": 372,
        "reservation/UnusedRecurringFee": 372 * 8,
    }
    lines = [reserved(d, *terms) for d in MARCH for terms in (("one", 24, 384), ("two", 36, 288))]
    bill(lab, "aws-cur", [*lines, fee])
    assert lab.query(SIGNED) == [
        ("reservation", 8, 2, None, 1),
        ("reservation", 16, 1, "2026-12-31", 0.75),
    ]
    assert rate(lab) == (3, "list")

    # The settings give the end that the bill lacks, and need no run.
    declared = "commitments: [{name: spring, devices: 8, committed_rate: 2.05, to: 2027-02-28}]\n"
    lab.write("ledger.yaml", (lab.folder / "ledger.yaml").read_text() + declared)
    assert [row[1:4] for row in lab.query(SIGNED)] == [(8, 2, "2027-02-28"), (16, 1, "2026-12-31")]


@pytest.mark.integration
def test_an_end_that_the_bill_has_outlived_is_named_and_not_believed(lab):
    bill(lab, "aws-cur", [reserved(day, "one", 24, 384) for day in MARCH])
    settings = (lab.folder / "ledger.yaml").read_text()

    def ends(to, more=""):
        told = f"commitments: [{{name: one, devices: 8, committed_rate: 2, to: {to}}}{more}]"
        lab.write("ledger.yaml", settings + told)
        return [row[3] for row in lab.query(SIGNED)]

    renewal = ", {name: two, devices: 8, committed_rate: 2, from: 2026-03-16, to: 2027-03-15}"
    assert ends("2026-03-15", renewal) == ["2026-03-15", "2027-03-15"]
    assert ends("2026-03-30") == ["2026-03-30"]
    assert ends("2026-02-28") == [None]
    notes = " ".join(lab.ok("forecast --json").json["notes"])
    assert "was to end on 2026-02-28 but is still billed on 2026-03-31" in notes


@pytest.mark.integration
def test_the_rate_leaves_out_plans_spot_and_credits(lab):
    plan = {"kind": "SavingsPlanCoveredUsage", "savingsPlan__SavingsPlanEffectiveCost": 288}
    lines = [cur(P4D, 24, 600, day, **plan) for day in MARCH]
    lines += [cur(P4D, 10, 220), cur("SpotUsage:p4d.24xlarge", 10, 80)]
    bill(lab, "aws-cur", [*lines, cur(P4D, 0, -100, kind="Credit")])
    assert lab.query(SIGNED) == [("savings-plan", 8, 1.5, None, None)]
    assert rate(lab) == (Decimal("2.75"), "on-demand")


@pytest.mark.integration
def test_a_prepaid_block_is_a_commitment_for_its_dates(lab):
    lines = [cur(P4D, 24, 0, day) for day in MARCH[21:]] + [cur(P4D, 1, 24)]
    lines.append(cur("CapacityBlockFee:p4d.24xlarge", 1, 8 * 24 * 30 * 2, kind="Fee"))
    block = "prepaid: [{source: b, match: '*BlockFee*', from: 2026-03-22, to: 2026-04-20}]"
    bill(lab, "aws-cur", lines, block)
    assert lab.query(SIGNED) == [("prepaid", 8, 2, "2026-04-20", 1)]
    assert rate(lab) == (3, "on-demand")


@pytest.mark.integration
def test_azure_tells_reserved_hours_from_others_of_the_same_day(lab):
    held = {"PricingModel": "Reservation", "ReservationId": "r"}
    lines = [azure(NC24, 36, 72, day, **held) for day in MARCH]
    lines += [azure(NC24, 12, 24, day, **held, ChargeType="UnusedReservation") for day in MARCH]
    bill(lab, "azure-cost", [*lines, azure(NC24, 10, 35, PricingModel="OnDemand")])
    assert lab.query(SIGNED) == [("reservation", 2, 2, None, 0.75)]
    assert rate(lab) == (Decimal("3.5"), "on-demand")


@pytest.mark.integration
def test_focus_gives_its_list_price(lab):
    held = {"PricingCategory": "Committed", "CommitmentDiscountId": "c", "ListCost": 576}
    words = "p4d.24xlarge Instance Hour"
    bill(lab, "focus", [focus("AWS", words, 24, 384, day, **held) for day in MARCH])
    assert lab.query(SIGNED) == [("reservation", 8, 2, None, 1)]
    assert rate(lab) == (3, "list")


@pytest.mark.integration
def test_google_commits_by_a_fee_and_bills_the_host_apart(lab):
    fee = "Commitment v1: Nvidia Tesla A100 GPU in Americas for 1 Year"
    lines = []
    for hour, used in (("22", 1), ("23", 3)):
        at, covered = f"2026-03-31T{hour}:00", [("COMMITTED_USAGE_DISCOUNT", -3 * min(used, 2))]
        lines.append(exports.line(at, hours=used, cost=3 * used, credits=covered))
        lines.append(exports.line(at, "A2 Instance Core running in Americas", 12, used / 2))
        lines.append(exports.line(at, fee, hours=2, cost=4))
    bill(lab, "gcp-billing", [*lines, *exports.daily("2026-03", 1, 31)])
    assert lab.query(SIGNED) == [("committed-use", 2, 2, None, 0.75)]
    assert rate(lab) == (Decimal("3.5"), "list")


@pytest.mark.integration
def test_a_decision_and_its_bill_are_one_commitment_that_ends_when_the_bill_drops_it(lab):
    bill(lab, "aws-cur", [reserved(day, "one", 24, 384) for day in MARCH])
    reserve = records.option("reserve", "reservation", devices=8, committed_rate=2, term_months=12)
    page = records.record(
        date="2026-03-01", scope={"workloads": "a", "from": "2026-03", "to": "2026-08"}
    )
    page["options"][1] = reserve
    page["capacity"]["hardware_family"] = "Ampere"
    lab.write("benchmark.csv", "x")
    records.write_page(lab, records.without_demand(page))
    lab.ok("decision accept CDR-0001")
    told = "select name, source, devices, ends_on::varchar from commitments"
    assert lab.query(told) == [("CDR-0001", "b", 8, "2027-02-28")]
    notes = " ".join(lab.ok("forecast --json").json["notes"])
    assert "(CDR-0001, until 2027-02-28) looks like one in the bill b" in notes
    # Its own reservation is not also one that stands.
    assert lab.ok("decision review CDR-0001 --json").json["is_reproduced"]

    lab.at("2026-05-10")
    lab.write("in/april.csv", as_csv([cur(P4D, 1, 24, "2026-04-30")]))
    lab.run()
    assert lab.query(told) == [("CDR-0001", "b", 8, "2026-03-31")]


def signed(devices, starts, **more):
    rate = more.pop("committed_rate", Decimal(2))
    return Signed(
        "x" if "source" in more else "y",
        devices=Decimal(devices),
        committed_rate=rate,
        starts_on=date(2026, starts, 1),
        **more,
    )


BILLED = {"source": "b", "used_share": Decimal(1), "last_seen_on": date(2026, 9, 30)}


@pytest.mark.parametrize(
    ("shown", "told", "sizes"),
    [
        ([signed(8, 6, **BILLED)] * 1, signed(8, 6, decision_id="d"), [8]),
        ([signed(8, 6, **BILLED), signed(8, 6, **BILLED)], signed(16, 6, decision_id="d"), [16]),
        ([signed(8, 1, **BILLED)], signed(8, 6, decision_id="d"), [8, 8]),
        ([signed(8, 6, **BILLED)], signed(8, 1, decision_id="d"), [8, 8]),
        ([signed(8, 1, **BILLED)], signed(8, 6), [8, 8]),
        ([signed(8, 6, **BILLED)], signed(8, 1), [8, 8]),
        ([signed(8, 6, may_be_older=True, **BILLED)], signed(8, 1), [8]),
        ([signed(8, 1, is_pooled=True, **BILLED)], signed(8, 6), [8]),
        ([signed(8, 1, **BILLED)], signed(8, 1, decision_id="d", kind="purchase"), [8, 8]),
        ([signed(8, 1, **BILLED)], signed(8, 11), [8, 8]),
        (
            [signed(8, 1, device_model="A100 40GB", **BILLED)],
            signed(8, 1, device_model="NVIDIA A100"),
            [8],
        ),
        (
            [signed(8, 1, device_model="A100 40GB", **BILLED)],
            signed(8, 1, device_model="H100"),
            [8, 8],
        ),
        (
            [signed(24, 1, is_pooled=True, grew_on=date(2026, 6, 1), **BILLED)],
            signed(8, 6, decision_id="d"),
            [8, 16],
        ),
    ],
)
def test_each_commitment_counts_once(shown, told, sizes):
    assert [one.devices for one in each_once(shown, [told])] == sizes


def test_a_name_joins_before_a_likeness_and_a_near_miss_is_named():
    decided = replace(signed(8, 1, decision_id="d"), name="d")
    found = each_once([decided], [signed(8, 1), replace(signed(8, 2, is_declared=True), name="d")])
    assert [(one.name, one.decision_id, one.starts_on.month) for one in found] == [
        ("d", "d", 2),
        ("y", None, 1),
    ]
    apart, _ = each_once([signed(8, 6, **BILLED)], [decided])
    assert "looks like x in the bill b, but began at another time" in doubts_about(apart)[-1]
