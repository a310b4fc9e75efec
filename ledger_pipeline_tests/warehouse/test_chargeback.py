from datetime import date
from decimal import Decimal
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ledger_pipeline.journal.records import Accepted
from ledger_pipeline.settings.model import Node
from ledger_pipeline.warehouse.chargeback import Sharing
from ledger_pipeline.warehouse.inventory import claim
from ledger_pipeline.warehouse.node_costs import NodeCost
from ledger_pipeline_tests.decisions.records import PURCHASE, option, record
from ledger_pipeline_tests.inputs import configure
from ledger_pipeline_tests.lab import SHEET_HEADER
from ledger_pipeline_tests.reports.labs import HOSTILE, Page, sheet_rows

FIGURES = ("owned_cost", "idle_share", "total", "known_total")


def cost(fixed, devices=10, name="big", source="cluster", per_hour=0):
    node = Node.model_validate({"class": name, "source": source, "devices": devices})
    return NodeCost(node, node.devices, fixed and Decimal(fixed), Decimal(per_hour))


def use(project, hours, spend=None, name="big", source="cluster"):
    return {
        "project": project,
        "ownership": "owned" if spend is None else "rented",
        "source": source,
        "node_class": name,
        "device_model": None,
        "is_idle": False,
        "hours": Decimal(hours or 0),
        "spend": Decimal(spend or 0),
        "has_unknown_hours": hours is None,
    }


def shared(costs, uses, is_covered=True):
    """March, which has 744 hours."""
    state = "closed" if is_covered else "incomplete"
    month = {"month": "2026-03", "state": state, "row_count": len(uses)}
    return Sharing(month, dict(enumerate(costs)), {"cluster": is_covered}).rows(uses)


def figures(*arguments):
    return {row["project"]: tuple(row[name] for name in FIGURES) for row in shared(*arguments)}


def test_each_line_is_borne_by_those_who_used_it():
    costs = [cost(7440), cost(1488, 1, "small"), cost(50, 1, "spare")]
    uses = [use("a", 100), use("b", 300), use("b", 20, 60), use("b", 4, name="small")]
    assert figures(costs, uses) == {
        "a": (100, 1760, 1860, 1860),
        "b": (300 + 8, 5280 + 1480, 7128, 7128),
        "unassigned": (0, 50, 50, 50),
    }


def test_more_hours_than_there_are_cost_no_more_than_the_line():
    found = figures([cost(900, 1)], [use("a", 600), use("b", 300)])
    assert found == {"a": (600, 0, 600, 600), "b": (300, 0, 300, 300)}


def test_an_unknown_cost_is_not_zero():
    uses = [use("a", 10), use("a", 2, 6), use("b", 1, 3), use("c", 5, name="laptop", source="log")]
    assert figures([cost(None), cost(70, 1, "desk", None)], uses) == {
        "a": (None, None, None, 6),
        "b": (0, 0, 3, 3),
        "c": (None, None, None, 0),
        "unassigned": (0, None, None, 70),
    }
    assert figures([cost(80, None)], [use("a", 1), use("b", 3)]) == {
        "a": (None, None, 20, 20),
        "b": (None, None, 60, 60),
    }


def test_hours_that_no_log_shows_are_not_charged_as_idle():
    assert figures([cost(7440)], [use("a", 100)], False) == {
        "a": (100, None, None, 100),
        "unassigned": (0, None, None, 7340),
    }
    [row] = shared([], [], False)
    assert [row[name] for name in ("rented_spend", "owned_hours", "total")] == [None] * 3


AMOUNTS = st.decimals(0, 10**5, places=3)
CLASSES = st.sampled_from(["big", "small", "other"])
SOURCES = st.sampled_from(["cluster", None])


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(
        st.builds(cost, st.none() | AMOUNTS, st.none() | st.integers(1, 7), CLASSES, SOURCES),
        max_size=4,
    ),
    st.lists(
        st.builds(
            use,
            st.sampled_from(["a", "b", "c", "unassigned"]),
            st.none() | st.decimals(0, 3000, places=2),
            st.none() | st.decimals(-100, 10**4, places=9),
            CLASSES,
            st.sampled_from(["cluster", "log"]),
        ),
        max_size=8,
    ),
    st.booleans(),
)
def test_chargeback_adds_up_to_rent_plus_owned_cost(costs, uses, is_covered):
    rows = shared(costs, uses, is_covered)
    whole = sum(one["spend"] for one in uses) + sum(one.fixed or 0 for one in costs)
    assert sum(row["known_total"] for row in rows) == whole
    if any(one.fixed is None for one in costs):
        assert any(row["total"] is None for row in rows)
    for row in rows:
        parts = [row[name] for name in ("rented_spend", "owned_cost", "idle_share")]
        assert all(part >= 0 for part in parts[1:] if part is not None)
        assert row["total"] in (None, row["known_total"])
        assert (row["total"] is not None and None not in parts) or row["notes"]
        if row["total"] is not None and None not in parts:
            assert row["total"] == sum(parts)


@pytest.mark.integration
def test_costs_come_from_the_inventory_or_the_purchase_and_move_no_row(lab):
    lines = [
        f'2026-03-02,"{HOSTILE}","owned, desk",training,74.4 (wall-clock),0,',
        '2026-03-03,vision,"owned, rack",training,744 (wall-clock),0,',
        '2026-03-04,vision,"rented, GPU node",training,20 (wall-clock),60,',
        '2026-04-03,vision,"owned, rack",training,100 (wall-clock),0,',
    ]
    lab.write("rows.csv", SHEET_HEADER + "\n".join(lines))
    nodes = "nodes: [{class: desk, devices: 1, until: 2026-03%s}, {class: rack, devices: 4, since: 2026-03}]"
    configure(lab, "typed", start="2026-03", extra=nodes % "")
    # (60,000 - 6,000) over one month, and then the 200 of hosting alone; 0.10 an hour used.
    own = option("own", "dedicated", **PURCHASE | {"life_years": "0.08", "hosting_per_month": 200})
    blank = dict.fromkeys(("file", "rationale", "page", "calculation"), "")
    accepted = Accepted(
        decision_id="CDR-0001",
        record=record(options=[own], chosen="own", review_triggers=[]),
        **blank | {"override_reason": None, "overridden": [], "sizing_seq": None},
        **{"traces": {}, "files": {}, "evidence": []},
    )
    lab.at("2026-05-20")
    with lab.clock(), lab.ledger.writing() as journal:
        journal.append([accepted])
    lab.run()
    march = "select project, owned_cost, idle_share, total from chargeback where month = '2026-03'"
    fixed = Decimal(54000) / Decimal("0.96") + 200
    bought = ("vision", fixed / 4 + Decimal("74.4"), fixed * 3 / 4, fixed + Decimal("134.4"))
    assert lab.query(march) == [(HOSTILE, None, None, None), bought]
    assert lab.query("select total from chargeback where month > '2026-03'") == [(210,), (None,)]

    entries, seq = lab.query("from ledger_entries"), lab.ledger.journal().seq
    configure(lab, "typed", start="2026-03", extra=nodes % ", cost_per_month: 500")
    assert "listed cost of desk: from none to $500" in lab.run().text
    assert lab.query(march) == [(HOSTILE, 50, 450, 500), bought]
    assert lab.query("from ledger_entries") == entries
    assert not any(commit.has_rows for commit in lab.ledger.journal().commits[seq:])

    lab.ok("report")
    page = Page(lab).sections["chargeback"]
    assert f"{HOSTILE} $500 $0 $50 $450 74.4" in page
    assert "Total $57,294.40 $60" in page
    assert "rack is costed as CDR-0001 bought it" in page
    totals = [row["Total (USD)"] for row in sheet_rows(lab, "Chargeback")]
    assert totals == [500, 56584.4, 210, None]


@pytest.mark.integration
def test_a_new_cost_moves_no_closed_month_unsaid(lab):
    def costing(*lines):
        nodes = [f"{{class: rack, source: typed, devices: 4, {line}}}" for line in lines]
        configure(lab, "typed", start="2026-03", extra=f"nodes: [{', '.join(nodes)}]")

    rows = [f'2026-0{n}-03,vision,"owned, rack",training,7 (wall-clock),0,' for n in (3, 4)]
    lab.write("rows.csv", SHEET_HEADER + "\n".join(rows))
    totals = "select sum(known_total) from chargeback group by month order by month"
    lab.at("2026-05-20")
    costing("cost_per_month: 500")
    lab.run()
    costing("cost_per_month: 700")
    said = " ".join(lab.run(status=1).text.split())
    assert "2026-03..2026-04 shares out $500 (rack) a month, and would share out $700" in said
    assert lab.query(totals) == [(500,)] * 3

    costing("cost_per_month: 500, until: 2026-03", "cost_per_month: 700, since: 2026-04")
    said = lab.run("--repost --reason hosting").text
    assert "2026-04 had closed" in said and "2026-03 had closed" not in said
    assert "listed cost of rack: from $500 to $700" in said
    assert lab.query(totals) == [(500,), (700,), (700,)]


def test_a_line_that_goes_on_at_another_cost_is_no_delivery():
    def lines_of(**new):
        old = {"class": "rack", "model": "H100", "devices": 8, "cost_per_month": 500}
        nodes = [old | {"until": "2026-04"}, old | {"since": "2026-05"} | new]
        return claim(bought, [Node.model_validate(node) for node in nodes], journal, {})

    bought = SimpleNamespace(
        decision_id="CDR-0001", known_on=date(2026, 3, 1), devices=8, device_model="H100"
    )
    then = {"nodes": [{"class": "rack", "model": "H100", "devices": 8}]}
    record = SimpleNamespace(seq=1, decision_id="CDR-0001", settings=then)
    journal = SimpleNamespace(records=lambda kind: [record])
    assert lines_of(cost_per_month=700) == {}
    assert lines_of(cost_per_month=1200, devices=16) == {1: 8}
