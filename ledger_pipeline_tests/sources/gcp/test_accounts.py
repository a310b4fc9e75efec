"""What the lines of synthetic exports come to. Each account is a source, and one run reads all."""

from dataclasses import dataclass

import pytest
import yaml

from ledger_pipeline_tests.lab import Lab
from ledger_pipeline_tests.sources.gcp.exports import (
    MACHINE,
    STORAGE,
    T4,
    UNUSED,
    daily,
    jsonl,
    line,
)

AT = "2026-03-02T00:00"
A2_CORE = "A2 Instance Core running in Americas"
VERTEX_FEE = "Vertex AI: Training/Pipelines management fee on NVIDIA H100 80GB in Iowa"
CLOUD_RUN = "NVIDIA L4 GPU with no zonal redundancy in us-east4"


def usage(seconds, priced, pricing_unit):
    amounts = {"amount": seconds, "amount_in_pricing_units": priced}
    return amounts | {"unit": "seconds", "pricing_unit": pricing_unit}


ACCOUNTS = {
    "credits": [
        line(AT, hours=8, cost=24, credits=[("SUSTAINED_USAGE_DISCOUNT", -2), ("PROMOTION", -5)]),
        line("2026-03-02T01:00", hours=8, cost=24, credits=[("DISCOUNT", -1)]),
        line("2026-03-02T02:00", hours=8, cost=24),
        line("2026-03-02T02:00", STORAGE, 0, 9, credits=[("PROMOTION", -4)]),
    ],
    "fees": [
        line(AT, hours=8, cost=24, system_labels={MACHINE: "a2-highgpu-8g"}),
        line(AT, A2_CORE, 96, 3, system_labels={MACHINE: "a2-highgpu-8g"}),
        line(AT, T4, 4, 1.4, credits=[("COMMITTED_USAGE_DISCOUNT", -1.4)]),
        line(AT, f"Commitment v1: {T4} for 1 Year", 4, 0.9),
        line(AT, VERTEX_FEE, 8, 12),
        line(AT, hours=8, cost=2, cost_type="tax"),
    ],
    "invoices": [
        line(AT, hours=8, cost=24),
        line(AT, cost=-6, invoice="202604", usage=usage(-7200, 8, "hour")),
        line("2026-04-01T02:00", invoice="202603"),
        line("2025-12-31T20:00", cost=100, invoice="202601"),
        line("2025-12-30T20:00", cost=1000),
    ],
    "unused": [
        line(AT, CLOUD_RUN, usage=usage(1800, 1800, "second")),
        line(AT, hours=8, cost=24, system_labels={UNUSED: "true"}),
        line(AT, A2_CORE, 96, 4, system_labels={UNUSED: "true"}),
    ],
    "requests": [
        line(AT, usage={"amount": 5, "unit": "requests", "pricing_unit": "count"}),
        *daily("2026-03", 1, 31),
    ],
    "euros": [line(AT, cost=10, currency="EUR")],
    "part-way": [
        *daily("2026-02", 27, 28),
        *daily("2026-03", 1, 31),
        *daily("2026-04", 1, 20),
        line("2026-05-01T02:00", STORAGE, invoice="202604"),
        line("2026-02-01T08:00", "Sales tax", 0, 1, cost_type="tax"),
    ],
    "quiet": [
        line("2026-03-09T00:00"),
        *daily("2026-03", 31, 31),
        line("2026-04-09T00:00"),
        line("2026-05-01T02:00", invoice="202604"),
    ],
    "correction": [line("2026-03-31T05:00", hours=-1, cost=-3, invoice="202605")],
}


@dataclass
class Account:
    lab: Lab
    name: str

    def rows(self, select, rest=""):
        return self.lab.query(f"select {select} where source = ? {rest}", [self.name])

    def by(self, column):
        sums = f"{column}, sum(device_hours)::double, sum(spend)::double from ledger_rows"
        return {value: (hours, spend) for value, hours, spend in self.rows(sums, "group by 1")}

    def months(self):
        return self.by("month(usage_date)")

    def covered(self):
        found = self.rows("month from source_coverage", "and is_covered order by 1")
        return [month for (month,) in found]

    def reconciled(self):
        columns = "billing_month, lines, bill_total, accelerator_total, other_total"
        return self.rows(f"{columns} from bill_reconciliation", "order by 1")


@pytest.fixture(scope="module")
def account(shared_lab):
    for name, lines in ACCOUNTS.items():
        shared_lab.write(name, jsonl(one | {"billing_account_id": name} for one in lines))
    settings = {
        "fleet": "synthetic",
        "start": "2026-01",
        "rates": [{"currency": "EUR", "from": "2026-01-01", "rate": 1.1}],
        "sources": {name: {"kind": "gcp-billing", "path": name} for name in ACCOUNTS},
    }
    shared_lab.settings(yaml.safe_dump(settings))
    shared_lab.at("2026-05-20")
    shared_lab.run()
    return lambda name: Account(shared_lab, name)


def test_credits_come_off_once_however_many_a_line_has(account):
    found = account("credits")
    assert found.months() == {3: (24, 64)}
    assert found.rows("sum(credits) from ledger_rows") == [(5,)]
    assert found.reconciled() == [("2026-03", 4, 69, 64, 5)]


def test_fees_and_hosts_add_money_but_no_hours_and_tax_adds_neither(account):
    found = account("fees")
    assert found.months() == {3: (12, 39.9)}
    assert found.by("node_class")["multi-GPU node"] == (8, 27)
    assert found.rows("sum(mean_devices) from hourly_demand") == [(12,)]


def test_usage_belongs_to_its_own_month_and_is_reconciled_on_its_invoice(account):
    found = account("invoices")
    assert found.months() == {3: (6, 18), 4: (1, 3)}
    assert found.reconciled() == [
        ("2026-01", 1, 100, 100, 0),
        ("2026-03", 2, 27, 27, 0),
        ("2026-04", 1, -6, -6, 0),
    ]


def test_an_unused_reservation_is_idle_and_seconds_are_not_hours(account):
    found = account("unused")
    assert found.by("purpose") == {"unclassified": (0.5, 3), "idle-reservation": (0, 28)}
    assert found.rows("sum(idle_hours) from ledger_rows") == [(8,)]


def test_a_quantity_that_is_not_a_time_leaves_the_month_incomplete(account):
    assert account("requests").covered() == []
    assert account("requests").months()[3][1] == 3


def test_another_currency_is_converted_at_the_ledgers_rate(account):
    assert account("euros").months() == {3: (1, 11)}


def test_months_before_the_export_and_one_that_starts_part_way_are_not_covered(account):
    found = account("part-way")
    assert found.covered() == ["2026-03"]
    assert "2026-02-27" in found.rows("notes from source_coverage", "and month = '2026-02'")[0][0]
    assert found.rows("usage_date::varchar, purpose from ledger_rows") == [
        ("2026-03-01", "NOT-RUN")
    ]


def test_a_quiet_account_covers_a_month_once_its_lines_reach_the_end(account):
    assert account("quiet").covered() == ["2026-03", "2026-04"]


def test_a_correction_alone_does_not_cover_a_month(account):
    assert account("correction").covered() == []
