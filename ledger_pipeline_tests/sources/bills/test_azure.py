"""Which of Azure's lines carry hours and money, and which run of an export is read."""

import json

import pytest

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline_tests.sources.bills.synthetic import azure, azure_run

A100 = "NC48ads_A100_v4"


@pytest.mark.integration
def test_each_kind_of_line_has_one_role(bills):
    no_details = {"AdditionalInfo": ""}
    reserved = "/subscriptions/s/capacityReservationGroups/g/capacityReservations/r"
    cases = [
        (azure(A100, 10, 70), (20, 0, 70)),
        (azure("NC6s_v3", 2, 1, MeterName="NC6s v3 Low Priority", **no_details), (2, 0, 1)),
        (azure("ND96asr_v4", 1, 9, MeterName="ND96asr_A100_v4 Spot", **no_details), (8, 0, 9)),
        (azure("NV6ads_A10_v5", 6, 3), (1, 0, 3)),
        (azure("x", 1, 5, AdditionalInfo='"ServiceType": "Standard_NC24", "VCPUs": 24'), (4, 0, 5)),
        (azure(A100, 3, 21, UnitOfMeasure="1 hora"), (6, 0, 21)),
        (azure(A100, -1, -7), (-2, 0, -7)),
        (azure(A100, 24, 9, MeterCategory="Virtual Machines Licenses"), (0, 0, 9)),
        (azure(A100, 1, 500, ChargeType="Purchase", Frequency="Recurring"), (0, 0, 500)),
        (azure(A100, 1, -40, ChargeType="Refund"), (0, 0, -40)),
        (azure(A100, 4, 20, ChargeType="UnusedReservation", MeterCategory=""), (0, 8, 20)),
        (azure(A100, 5, 35, ResourceId=reserved), (0, 10, 35)),
        (azure(A100, 900, 2, MeterCategory="Bandwidth", MeterName="Data Transfer Out"), None),
        (azure("NP10s", 24, 40), None),
        (azure("D4s_v5", 24, 4), None),
    ]
    dated = [line | {"Date": f"3/{n}/2026"} for n, (line, _) in enumerate(cases, 1)]
    bills.read("azure-cost", dated)
    found = bills.figures("day(usage_date)", "device_hours, idle_hours, spend")
    found = {day: (hours, idle or 0, spend) for day, (hours, idle, spend) in found.items()}
    assert found == {n: sums for n, (_, sums) in enumerate(cases, 1) if sums}


def test_headings_of_every_account_type_are_read(bills):
    old = {
        "Abonnement-GUID (SubscriptionGuid)": "s",
        "UsageDateTime": "2026-03-04 00:00:00",
        "Kategorie (MeterCategory)": "Virtual Machines",
        "MeterName": "NC6",
        "UsageQuantity": 3,
        "PreTaxCost": 2.7,
        "Currency": "USD",
        "Tags": '"team": "speech"',
    }
    mca = {name[0].lower() + name[1:]: value for name, value in azure(A100, 1, 7).items()}
    mca |= {"billingPeriodStartDate": "", "tags": json.dumps({"Team": "vision"})}
    bills.configure("azure-cost", "project_from: 'tag:team'")
    bills.put({"old.csv": [old], "mca.csv": [mca]})
    bills.lab.run()
    assert bills.figures("project || ' ' || usage_date") == {
        "speech 2026-03-04": (3, 2.7),
        "vision 2026-03-02": (2, 7),
    }


def test_no_other_column_is_taken_for_a_missing_date(bills, reader):
    bills.configure("azure-cost")
    bills.put({"bill.csv": [{k: v for k, v in azure(A100, 1, 7).items() if k != "Date"}]})
    with pytest.raises(LedgerError, match="lacks Date"):
        reader.collect()


@pytest.mark.integration
def test_blocks_of_hours_are_flagged_and_multiplied_only_on_request(bills):
    machine = "/subscriptions/s/providers/Microsoft.Compute/virtualMachines/one"
    lines = [azure("NC6", 3, 2.7, UnitOfMeasure="10 Hours", ResourceId=machine)]
    bills.read("azure-cost", lines)
    assert bills.total() == (3, 2.7)
    assert "unit_blocks" in bills.month()[1]
    bills.configure("azure-cost", "unit_blocks: multiply")
    bills.lab.run("--repost --reason blocks")
    assert bills.total() == (30, 2.7)
    assert "more than 24 hours" in bills.month()[1]


def test_actual_cost_does_not_pass_reserved_hours_off_as_free(bills):
    bills.read("azure-cost", [azure(A100, 24, 0, "2026-03-31", PricingModel="Reservation")])
    state, notes = bills.month()
    assert (state, "amortized export" in notes) == ("incomplete", True)


def test_one_run_is_read_for_each_scope_and_month(bills, reader):
    whole = [[azure(A100, 10, 70)], [azure(A100, 1, 7, "2026-03-31")]]
    bills.configure("azure-cost")
    bills.put(azure_run("older", [azure(A100, 9, 63)], submitted="2026-03-20"))
    bills.put(azure_run("newest", *whole, manifest="_manifest.json"))
    shorter = {"days": ("2026-03-01", "2026-03-10"), "submitted": "2026-04-09"}
    bills.put(azure_run("one-off", [azure(A100, 10, 70)], export="manual", **shorter))
    bills.put(azure_run("cash", [azure(A100, 10, 0)], export="actual", dataset="ActualCost"))
    bills.put(azure_run("sibling", [azure("NC6", 5, 4, SubscriptionId="b")], export="b", scope="b"))
    bills.put({"costs/daily/20260301-20260331/arriving/part_0_0001.csv": [azure(A100, 99, 99)]})
    assert reader.collect() == {"2026-03": (16, 81)}

    bills.remove("costs/b")
    assert reader.collect() == {"2026-03": (16, 81)}
    assert "subscriptions/b is gone" in reader.warnings[0]
    bills.put(azure_run("sibling", [azure("NC6", 5, 4, SubscriptionId="b")], export="b", scope="b"))
    bills.remove("costs/daily")
    with pytest.raises(LedgerError, match="fewer days"):
        reader.collect()


def test_a_run_with_fewer_rows_than_its_manifest_promises_is_refused(bills, reader):
    bills.configure("azure-cost")
    objects = azure_run("run", [azure(A100, 1, 7), azure(A100, 2, 14)])
    bills.put(objects | {next(iter(objects)): [azure(A100, 1, 7)]})
    with pytest.raises(LedgerError, match="promises 2 lines"):
        reader.collect()


def test_of_the_older_cumulative_files_the_furthest_is_read(bills, reader):
    first, second = azure(A100, 1, 7), azure(A100, 2, 14, "2026-03-03")
    name = "daily/20260301-20260331/daily_{}-1111-2222-3333-444444444444.csv"
    bills.configure("azure-cost")
    bills.put({name.format("f" * 8): [first], name.format("0" * 8): [first, second]})
    assert reader.collect() == {"2026-03": (3, 21)}


def test_a_purchase_without_a_frequency_is_a_lump(bills):
    lines = [azure(A100, 10, 70), azure(A100, 1, 5000, ChargeType="Purchase")]
    bills.read("azure-cost", [{k: v for k, v in x.items() if k != "Frequency"} for x in lines])
    assert bills.figures("usage_date::varchar") == {"2026-03-02": (20, 70)}
    assert "prepaid" in str(bills.lab.query("select notes from monthly_rollup"))
