"""Which of AWS's lines carry hours and money. Each line has a day of its own."""

import pytest

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline_tests.sources.bills.synthetic import (
    ACCOUNT,
    as_csv,
    as_parquet,
    cur,
    snake_case,
)


def day(number):
    return f"2026-03-{number:02}"


def by_day(bills, of="device_hours, spend"):
    return bills.figures("day(usage_date)", of)


def test_each_usage_type_has_one_role(bills):
    emr = {"lineItem__ProductCode": "ElasticMapReduce"}
    cases = [
        (cur("USW2-BoxUsage:p4d.24xlarge", 10, 320), (80, 320)),
        (cur("SpotUsage:g5.12xlarge", 5, 10), (20, 10)),
        (cur("EU-DedicatedUsage:p3.8xlarge", 1, 13), (4, 13)),
        (cur("BoxUsage:g6f.large", 16, 3.2), (2, 3.2)),
        (cur("BoxUsage:trn1.32xlarge", 1, 21), (16, 21)),
        (cur("BoxUsage:inf2.24xlarge", 2, 13), (12, 13)),
        (cur("BoxUsage:p6-b200.48xlarge", 1, 113), (8, 113)),
        (cur("USE1-TrSpt:ml.g5.12xlarge", 3, 21), (12, 21)),
        (cur("USE1-Studio:KernelGateway-ml.g4dn.xlarge", 3, 2), (3, 2)),
        (cur("USE1-Cluster:ml.p5.48xlarge", 1, 60), (8, 60)),
        # A dedicated host has the money, and its instances the hours.
        (cur("USE2-HostUsage:p3", 24, 600), (0, 600)),
        (cur("USE2-HostBoxUsage:p3.2xlarge", 24, 0), (24, 0)),
        (cur("EBSOptimized:g2.2xlarge", 24, 1), (0, 1)),
        (cur("SoftwareUsage:g5.xlarge", 24, 4, lineItem__ProductCode="abc123"), (0, 4)),
        (cur("BoxUsage:p3.2xlarge", 24, 6, **emr), (0, 6)),
        (cur("BoxUsage:g5.xlarge", -2, -2), (-2, -2)),
        (cur("BoxUsage:g5.xlarge", 0, -7, kind="Refund"), (0, -7)),
        (cur("Reservation:g5.12xlarge", 24, 0), None),
        (cur("DedicatedRes:g5.12xlarge", 24, 0), None),
        (cur("BoxUsage:g5.xlarge", 9, 9, lineItem__Operation="EKSPod-EC2"), None),
        (cur("BoxUsage:g5.xlarge", 1, 31, kind="Tax"), None),
        (cur("USE1-Train:VolumeUsage.gp2", 9, 9), None),
        (cur("BoxUsage:m6g.large", 9, 9), None),
        (cur("BoxUsage:f1.2xlarge", 9, 9), None),
        (cur("Requests-Tier2", 9, 9, lineItem__Operation="GetBucketPublicAccessBlock"), None),
    ]
    dated = [
        line | {"lineItem/UsageStartDate": day(n), "lineItem/UsageEndDate": day(n + 1)}
        for n, (line, _) in enumerate(cases, 1)
    ]
    bills.read("aws-cur", dated)
    assert by_day(bills) == {n: sums for n, (_, sums) in enumerate(cases, 1) if sums}
    assert bills.month()[0] == "closed"


COMMITMENTS = [
    cur("BoxUsage:g5.xlarge", 24, 0, day(1), kind="DiscountedUsage", reservation__EffectiveCost=15),
    cur(
        "BoxUsage:p5.48xlarge", 2, 200, day(2), kind="SavingsPlanCoveredUsage",
        savingsPlan__SavingsPlanEffectiveCost=120,
    ),
    cur("BoxUsage:p5.48xlarge", 2, -200, day(2), kind="SavingsPlanNegation"),
    cur(
        "ComputeSP:1yrNoUpfront", 1, 150, day(2), kind="SavingsPlanRecurringFee",
        savingsPlan__TotalCommitmentToDate=150, savingsPlan__UsedCommitment=120,
    ),
    cur("ComputeSP:1yrAllUpfront", 1, 5000, day(2), kind="SavingsPlanUpfrontFee"),
    cur("HeavyUsage:g5.xlarge", 1, 900, day(3), kind="Fee", reservation__ReservationARN="arn:1"),
    cur(
        "HeavyUsage:g5.12xlarge", 24, 48, day(4), kind="RIFee", reservation__UnusedQuantity=6,
        reservation__UnusedRecurringFee=12,
        reservation__UnusedAmortizedUpfrontFeeForBillingPeriod=3,
    ),
    cur("UnusedBox:g5.12xlarge", 20, 100, day(5)),
    cur("BoxUsage:g5.xlarge", 0, -50, day(6), kind="Credit"),
]  # fmt: skip


@pytest.mark.integration
def test_commitments_are_amortized_and_idle_hours_stand_apart(bills):
    bills.read("aws-cur", COMMITMENTS)
    assert by_day(bills) == {1: (24, 15), 2: (16, 120), 4: (0, 15), 5: (0, 100), 6: (0, -50)}
    assert bills.figures("purpose", "idle_hours, spend, credits") == {
        "idle-reservation": (24 + 80, 115, 0),
        "unclassified": (0, 85, 50),
    }
    assert bills.lab.query(
        "select lines, bill_total, accelerator_total, other_total, billed_total "
        "from bill_reconciliation"
    ) == [(9, 230, 200, 30, 6148)]


def test_billed_cost_is_the_cash_on_the_lines(bills):
    bills.read("aws-cur", COMMITMENTS, "cost: billed")
    assert bills.figures("purpose") == {
        "idle-reservation": (0, 12 + 100),
        "unclassified": (40, 900 + 36 - 50),
    }


@pytest.mark.integration
def test_net_cost_is_used_where_filled_and_never_with_its_discount_line(bills):
    lines = [
        cur("BoxUsage:g5.xlarge", 10, 100, day(1), lineItem__NetUnblendedCost=90),
        cur("BoxUsage:g5.xlarge", 10, -10, day(1), kind="EdpDiscount"),
        cur("BoxUsage:g6.xlarge", 10, 50, day(2)),
        cur("BoxUsage:g6.xlarge", 10, -5, day(2), kind="PrivateRateDiscount"),
    ]
    bills.read("aws-cur", lines)
    assert by_day(bills) == {1: (10, 90), 2: (10, 45)}


def test_covered_usage_without_its_effective_cost_is_refused_not_free(bills, reader):
    bills.put({"bill.csv": [cur("BoxUsage:g5.xlarge", 24, 0, kind="DiscountedUsage")]})
    with pytest.raises(LedgerError, match=r"line 2.*reservation/EffectiveCost"):
        reader.collect()


@pytest.mark.integration
def test_the_two_sizes_of_a100_stay_apart(bills):
    bills.read(
        "aws-cur", [cur("BoxUsage:p4d.24xlarge", 1, 30), cur("BoxUsage:p4de.24xlarge", 2, 80)]
    )
    assert bills.figures("device_model") == {"A100 40GB": (8, 30), "A100 80GB": (16, 80)}
    assert bills.figures("node_class || ' ' || project") == {f"multi-GPU node {ACCOUNT}": (24, 110)}


def test_an_unfamiliar_usage_type_leaves_a_gap(bills):
    untyped = cur("", 1, 5, product__instanceType="g5.xlarge")
    bills.read("aws-cur", [cur("USE1-NewKindOfUsage:p5.48xlarge", 3, 70), untyped])
    assert bills.total() == (0, 75)
    state, notes = bills.month()
    assert state == "incomplete"
    assert "NewKindOfUsage" in notes
    assert "Usage:g5.xlarge" in notes


@pytest.mark.integration
def test_tags_are_found_in_every_layout(bills):
    def line(number, **more):
        return cur("BoxUsage:g5.xlarge", number, 1, day(number), **more)

    bills.configure("aws-cur", "project_from: 'tag:Team'")
    bills.put(
        {
            "a.csv": [line(1) | {"resourceTags/user:Team": "a"}, line(7)],
            "b.parquet": as_parquet(snake_case([line(2, resource_tags_user_team="b")])),
            "c.parquet": as_parquet(snake_case([line(3, resource_tags={"user_team": "c"})])),
            "d.csv": as_csv(snake_case([line(4, resource_tags={"x": "y", "user_team": "d"})])),
            "e.csv": as_csv(snake_case([line(5, tags={"resourceTags/Team": "e"})])),
            "f.csv": as_csv(snake_case([line(6, resource_tags="{not json")])),
        }
    )
    bills.lab.run()
    assert bills.figures("project", "device_hours") == {
        "a": (1,), "b": (2,), "c": (3,), "d": (4,), "e": (5,), ACCOUNT: (13,),
    }  # fmt: skip
