"""What the lines of a synthetic export come to."""

from decimal import Decimal

import pytest

from ledger_pipeline_tests.gcp.exports import MACHINE, STORAGE, T4, UNUSED, daily, jsonl, line
from ledger_pipeline_tests.gcp.ledgers import by, from_files, notes, reconciled, states, totals

X100 = "Nvidia X100 GPU running in Americas"


def run(lab, lines, keys="", more=""):
    from_files(lab, keys, more)
    lab.write("extracts/export.jsonl", jsonl(lines))
    return lab.run()


def test_credits_come_off_once_however_many_a_line_has(lab):
    two = [("SUSTAINED_USAGE_DISCOUNT", -2), ("PROMOTION", -5)]
    lines = [
        line("2026-03-02T00:00", hours=8, cost=24, credits=two),
        line("2026-03-02T01:00", hours=8, cost=24, credits=[("DISCOUNT", -1)]),
        line("2026-03-02T02:00", hours=8, cost=24),
        line("2026-03-02T02:00", STORAGE, 0, 9, credits=[("PROMOTION", -4)]),
    ]
    run(lab, lines)
    assert totals(lab) == (24, 64)
    assert lab.query("select sum(credits) from ledger_rows") == [(5,)]
    assert reconciled(lab) == [("2026-03", 4, 69, 64, 5)]


def test_fees_and_hosts_add_money_but_no_hours_and_tax_adds_neither(lab):
    at, machine = "2026-03-02T00:00", {MACHINE: "a2-highgpu-8g"}
    lines = [
        line(at, hours=8, cost=24, system_labels=machine),
        line(at, "A2 Instance Core running in Americas", 96, 3, system_labels=machine),
        line(at, T4, 4, 1.4, credits=[("COMMITTED_USAGE_DISCOUNT", -1.4)]),
        line(at, f"Commitment v1: {T4} for 1 Year", 4, 0.9),
        line(at, "Vertex AI: Training/Pipelines management fee on NVIDIA H100 80GB in Iowa", 8, 12),
        line(at, hours=8, cost=2, cost_type="tax"),
    ]
    run(lab, lines)
    assert totals(lab) == (12, 39.9)
    assert by(lab, "node_class")["multi-GPU node"] == (8, 27)
    assert lab.query("select sum(mean_devices) from hourly_demand") == [(12,)]


def test_usage_belongs_to_its_own_month_and_is_reconciled_on_its_invoice(lab):
    correction = line("2026-03-03T00:00", hours=-2, cost=-6, invoice="202604")
    correction["usage"]["amount_in_pricing_units"] = 8
    lines = [
        line("2026-03-03T00:00", hours=8, cost=24),
        correction,
        line("2026-04-01T02:00", invoice="202603"),
        line("2026-02-28T20:00", cost=100, invoice="202603"),
        line("2026-02-27T20:00", cost=1000),
    ]
    run(lab, lines)
    assert (totals(lab), totals(lab, "2026-04")) == ((6, 18), (1, 3))
    assert reconciled(lab) == [("2026-03", 3, 127, 127, 0), ("2026-04", 1, -6, -6, 0)]


def test_an_unused_reservation_is_idle_and_seconds_are_not_hours(lab):
    cloud_run = line("2026-03-02T00:00", "NVIDIA L4 GPU with no zonal redundancy in us-east4")
    cloud_run["usage"] |= {
        "amount": 1800,
        "amount_in_pricing_units": 1800,
        "pricing_unit": "second",
    }
    unused = {"system_labels": {UNUSED: "true"}}
    lines = [
        cloud_run,
        line("2026-03-02T00:00", hours=8, cost=24, **unused),
        line("2026-03-02T00:00", "A2 Instance Core running in Americas", 96, 4, **unused),
    ]
    run(lab, lines)
    assert by(lab, "purpose") == {"unclassified": (0.5, 3), "idle-reservation": (0, 28)}
    assert lab.query("select sum(idle_hours) from ledger_rows") == [(8,)]


def test_an_unknown_accelerator_is_named_with_its_spend_until_it_is_declared(lab):
    lines = [line("2026-03-02T00:00", X100, 8, 77), *daily("2026-03", 1, 31)]
    outcome = run(lab, lines)
    assert X100 in outcome.text and "77" in outcome.text
    assert states(lab)["2026-03"] == "incomplete"
    from_files(lab, more="accelerators: [{instance_type: Nvidia X100, model: X100, count: 1}]")
    lab.run()
    assert by(lab, "device_model") == {"X100": (8, 77)}
    assert states(lab)["2026-03"] == "closed"


def test_a_declared_name_is_found_however_ordinary_it_looks(lab):
    lines = [line("2026-03-02T00:00", "Wafer (half) running in Iowa", 8, 5)]
    run(lab, lines)
    declared = "accelerators: [{instance_type: Wafer (half), model: W1, count: 0.5}]"
    from_files(lab, more=declared)
    lab.run()
    assert by(lab, "device_model") == {"W1": (4, 5)}
    assert reconciled(lab) == [("2026-03", 1, 5, 5, 0)]


def test_a_quantity_that_is_not_a_time_leaves_the_month_incomplete(lab):
    odd = line("2026-03-02T00:00", usage={"amount": 5, "unit": "requests", "pricing_unit": "count"})
    run(lab, [odd, *daily("2026-03", 1, 31)])
    assert states(lab)["2026-03"] == "incomplete"
    assert totals(lab)[1] == 3


def test_asking_for_a_label_later_divides_the_same_usage(lab):
    lines = [
        line("2026-03-02T00:00", hours=2, cost=6, labels={"team": "speech"}),
        line("2026-03-02T00:00", project_labels={"team": "maps"}),
    ]
    run(lab, lines)
    assert by(lab, "project") == {"vision": (3, 9)}
    from_files(lab, "project_from: 'tag:Team'")
    lab.run()
    assert by(lab, "project") == {"speech": (2, 6), "maps": (1, 3)}


def test_another_currency_is_converted_at_the_ledgers_rate(lab):
    rates = "rates: [{currency: EUR, from: 2026-01-01, rate: 1.1}]"
    run(lab, [line("2026-03-02T00:00", cost=10, currency="EUR")], more=rates)
    assert totals(lab) == (1, 11)


def test_months_before_the_export_and_one_that_starts_part_way_are_not_covered(lab):
    lines = [*daily("2026-02", 27, 28), *daily("2026-03", 1, 31), *daily("2026-04", 1, 20)]
    lines += [line("2026-05-01T02:00", STORAGE, invoice="202604")]
    lines += [line("2026-02-01T08:00", "Sales tax", 0, 1, cost_type="tax")]
    from_files(lab, start="2026-01")
    lab.write("extracts/export.jsonl", jsonl(lines))
    lab.run("--through 2026-04")
    assert list(states(lab).values()) == ["incomplete", "incomplete", "closed", "incomplete"]
    assert "2026-02-27" in notes(lab, "2026-02")
    idle = lab.query("select usage_date::varchar from ledger_rows where purpose = 'NOT-RUN'")
    assert idle == [("2026-03-01",)]


def test_a_quiet_account_covers_a_month_once_its_lines_reach_the_end(lab):
    lines = [line("2026-03-09T00:00"), *daily("2026-03", 31, 31), line("2026-04-09T00:00")]
    run(lab, [*lines, line("2026-05-01T02:00", invoice="202604")])
    assert (states(lab)["2026-03"], states(lab)["2026-04"]) == ("closed", "closed")


def test_a_correction_alone_does_not_cover_a_month(lab):
    run(lab, [line("2026-03-31T05:00", hours=-1, cost=-3, invoice="202605")])
    assert states(lab)["2026-03"] == "incomplete"


@pytest.mark.parametrize(
    ("name", "month", "lines", "total"),
    [
        ("gcp-standard-flattened.csv", "2020-11", 25, "0"),
        ("gcp-detailed-flattened.csv", "2022-08", 9, "0.000012"),
    ],
)
def test_the_public_samples_give_their_totals(lab, samples, name, month, lines, total):
    from_files(lab, start=month)
    lab.write(f"extracts/{name}", (samples / "cloud" / name).read_bytes())
    lab.run("--through", month)
    found = lab.query(
        "select billing_month, lines, bill_total, accelerator_total from bill_reconciliation"
    )
    assert found == [(month, lines, Decimal(total), 0)]
    assert by(lab, "project") == {}
