"""Which hours of a ledger are idle, which are unknown, and which devices are already there."""

from datetime import UTC, datetime

import pytest
import yaml

from ledger_pipeline.core import clock, duck
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.planning.demand import NoHourlyDemand, warehouse_demand
from ledger_pipeline.planning.device_models import ModelChoice
from ledger_pipeline.planning.inventory import inventory_for, saturated_months
from ledger_pipeline.settings.model import Settings

# Synthetic. The cluster holds 8 A100s through February's first 10 days and is idle in March.
TABLES = """
create table monthly_rollup as from (values
    ('2026-01', 'closed', null), ('2026-02', 'closed', 0), ('2026-03', 'closed', 0),
    ('2026-04', 'incomplete', 0), ('2026-05', 'incomplete', 0), ('2026-06', 'open', 0)
) t(month, state, queued_hours);
create table hourly_demand as
    select hour_at, 'cluster' as source, 'owned' as ownership, 'A100' as device_model,
        8.0 as mean_devices, 0.0 as queued_devices
    from range('2026-02-01'::timestamp, '2026-02-11', interval 1 hour) t(hour_at)
    union all select timestamp '2026-04-01', 'cluster', 'owned', 'A100', 5, 0;
create table ledger_rows as from (values
    ('typed', date '2026-01-05', 70.0, 'wall-clock'), ('typed', '2026-02-05', 30, 'wall-clock'),
    ('cluster', '2026-02-01', 1920, 'wall-clock'), ('cluster', '2026-03-01', 0, 'wall-clock'),
    ('cluster', '2026-04-01', 5, 'wall-clock')
) t(source, usage_date, device_hours, clock);
create view source_totals as from (
    select source, strftime(usage_date, '%Y-%m') as month, sum(device_hours) as device_hours,
        sum(device_hours) filter (clock = 'device-busy') as busy_only_hours
    from ledger_rows group by all
) full join (
    select source, strftime(hour_at, '%Y-%m') as month, sum(mean_devices) as hourly_hours
    from hourly_demand group by all
) using (source, month);
"""
H100_HOUR = "insert into hourly_demand values ('2026-02-01', 'aws', 'rented', 'H100', 2, null)"


def settings(nodes="[]"):
    sources = "{cluster: {kind: slurm, path: x, since: 2026-02}, typed: {kind: sheet, path: y}}"
    text = f"{{fleet: lab, start: 2026-01, sources: {sources}, nodes: {nodes}}}"
    return Settings.model_validate(yaml.safe_load(text))


@pytest.fixture
def db():
    with duck.connect() as db, clock.pinned(datetime(2026, 6, 10, tzinfo=UTC)):
        db.execute(TABLES)
        yield db


def test_closed_months_are_filled_with_idle_hours_and_the_rest_is_named(db):
    demand = warehouse_demand(db, settings())
    assert (len(demand.devices), demand.devices.sum()) == ((28 + 31) * 24, 1920)
    assert demand.months_left_out == {
        "2026-01": "no hourly data",
        "2026-04": "incomplete",
        "2026-05": "incomplete",
        "2026-06": "open",
    }
    assert demand.hours_left_out == {"typed": 30}


def test_a_month_in_which_a_source_gave_only_daily_rows_is_not_idle(db):
    db.execute("insert into ledger_rows values ('cluster', '2026-03-09', 24, 'wall-clock')")
    assert warehouse_demand(db, settings()).months == ["2026-02"]


def test_it_declines_without_a_closed_hourly_month(db):
    db.execute("update monthly_rollup set state = 'incomplete' where month < '2026-06'")
    with pytest.raises(NoHourlyDemand, match=r"2026-01\.\.2026-05 \(incomplete\), 2026-06 \(open"):
        warehouse_demand(db, settings())


def test_models_are_added_only_by_ratio(db):
    db.execute(H100_HOUR)
    with pytest.raises(LedgerError, match="several device models"):
        warehouse_demand(db, settings())
    choice = ModelChoice(ratios={"a100": 1, "H100": 3})
    demand = warehouse_demand(db, settings(), choice=choice)
    assert demand.devices.iloc[:2].tolist() == [14, 8]
    nodes = settings(
        "[{class: a, source: cluster, devices: 8}, {class: b, model: H100, devices: 1}]"
    )
    assert inventory_for(nodes.nodes, demand, choice).devices == 11


@pytest.mark.parametrize(
    ("node", "kept", "is_saturated", "note"),
    [
        ("model: A100, devices: 8", 8, True, ""),
        ("devices: 16", 16, False, ""),
        ("devices: 8, since: 2026-05", 8, False, ""),
        ("devices: 8, until: 2026-03", 0, True, "retired after 2026-03"),
        ("devices: 8, until: 2026-09", 8, True, "leaves service after 2026-09"),
        ("model: V100, devices: 8", 0, False, "not the model planned"),
        ("model: A100", 0, False, "has no `devices`"),
    ],
)
def test_the_inventory(db, node, kept, is_saturated, note):
    demand = warehouse_demand(db, settings())
    inventory = inventory_for(settings(f"[{{class: node, {node}}}]").nodes, demand)
    assert inventory.devices == kept
    assert list(saturated_months(demand, inventory)) == ["2026-02"] * is_saturated
    assert len(inventory.notes) == bool(note) and note in "".join(inventory.notes)


def test_waiting_jobs_that_name_no_model_are_not_another_model(db):
    db.execute("insert into hourly_demand values ('2026-02-01', 'cluster', 'owned', null, 0, 4)")
    demand = warehouse_demand(db, settings())
    assert (demand.weights, demand.hours["queued_devices"].sum()) == ({"A100": 1}, 4)


@pytest.mark.parametrize(("hours", "is_idle"), [(3, True), (1500, False)])
def test_a_month_whose_work_went_to_telemetry_is_not_idle(db, hours, is_idle):
    db.execute("insert into ledger_rows values ('smi', '2026-03-09', ?, 'device-busy')", [hours])
    assert ("2026-03" in warehouse_demand(db, settings()).months) == is_idle


def test_devices_whose_own_work_is_not_replayed_serve_nothing_else(db):
    db.execute("insert into ledger_rows values ('smi', '2026-03-09', 1500, 'device-busy')")
    owning = settings("[{class: node, source: smi, model: A100, devices: 8}]")
    demand = warehouse_demand(db, owning)
    inventory = inventory_for(owning.nodes, demand)
    assert (demand.months, inventory.devices) == (["2026-02", "2026-03"], 0)
    assert "its own work" in inventory.notes[0]
