"""A new day on three years of a synthetic hourly AWS bill."""

import json
import math
import shutil
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import duckdb

from benchmarks.measuring import Bench, Timing, Work, compare

DAYS, INSTANCES, TEAMS = 1095, 100, 20
# The first instances are reserved and the next under a Savings Plan, both at this share of the price.
RESERVED, PLANNED, SHARE = 20, 20, 0.6
_TYPES = "[('p4d.24xlarge', 8, 32.7726), ('g5.12xlarge', 4, 5.672), ('g5.xlarge', 1, 1.006)]"
_SOURCE = "kind: aws-cur, project_from: 'tag:team'"


def new_day(folder: Path, repeats: int, small_run: Work) -> None:
    """Each run finds the newest month delivered again, with one more day."""
    end = datetime.now(UTC).date() - timedelta(days=repeats)
    first = (end - timedelta(days=DAYS)).replace(day=1)
    bench = Bench(folder, f"{first:%Y-%m}", _SOURCE)
    for day in (first + timedelta(days=n) for n in range((end - first).days)):
        if day.day == 1:
            deliver(bench.data, day, end)
    print(f"  the three years' first run: {bench.first_run()}")
    days = (end + timedelta(days=n) for n in range(repeats))

    def with_a_new_day() -> Timing:
        day = next(days)
        deliver(bench.data, day.replace(day=1), day + timedelta(days=1))
        return bench.time("run")

    works = {"run": with_a_new_day, "small run": small_run}
    compare("a new day on hourly bills", works, repeats, most=1.5)
    _require_totals(bench)
    shutil.rmtree(folder)


def deliver(folder: Path, month: date, end: date) -> None:
    """One month's file, up to the day before `end`. Each instance has a line for itself and one for
    its disk in every hour, but those on demand are off for a tenth of their hours."""
    following = (month + timedelta(days=31)).replace(day=1)
    select = f"""
        with instances as (
            select i, {_TYPES}[(i % 3)::int + 1] as type, i < {RESERVED} as is_reserved,
                i between {RESERVED} and {RESERVED + PLANNED - 1} as is_planned
            from range({INSTANCES}) as numbers(i)
        ),
        lines as (
            select *, type[3]::decimal(18, 10) as price, unnest(case
                when is_reserved then ['DiscountedUsage', 'Disk']
                when is_planned then ['SavingsPlanCoveredUsage', 'SavingsPlanNegation', 'Disk']
                when hash(i, hour) % 10 = 0 then ['Disk'] else ['Usage', 'Disk']
            end) as kind
            from range(date '{month}', date '{min(following, end)}', interval 1 hour) as hours(hour),
                instances
        )
        select '{month}T00:00:00Z' as bill_billing_period_start_date,
            {"'9001'" if following <= end else "null"} as bill_invoice_id,
            100000000000 + i % 4 as line_item_usage_account_id,
            replace(kind, 'Disk', 'Usage') as line_item_line_item_type,
            strftime(hour, '%Y-%m-%dT%H:%M:%SZ') as line_item_usage_start_date,
            strftime(hour + interval 1 hour, '%Y-%m-%dT%H:%M:%SZ') as line_item_usage_end_date,
            'AmazonEC2' as line_item_product_code,
            if(kind = 'Disk', 'USW2-EBS:VolumeUsage.gp3', 'USW2-BoxUsage:' || type[1])
                as line_item_usage_type,
            format(if(kind = 'Disk', 'vol-{{:017x}}', 'i-{{:017x}}'), i) as line_item_resource_id,
            1 as line_item_usage_amount, 'USD' as line_item_currency_code,
            case kind when 'Disk' then 0.11 when 'DiscountedUsage' then 0
                when 'SavingsPlanNegation' then -price else price end as line_item_unblended_cost,
            if(kind = 'Disk', 'GB-Mo', 'Hrs') as pricing_unit,
            if(kind = 'Disk', 0.11, price) as pricing_public_on_demand_cost,
            'us-west-2' as product_region_code,
            if(kind = 'DiscountedUsage', 'synthetic-reservation-' || i % 3, null)
                as reservation_reservation_a_r_n,
            if(kind = 'DiscountedUsage', price * {SHARE}, null) as reservation_effective_cost,
            if(kind like 'Savings%', 'synthetic-plan', null) as savings_plan_savings_plan_a_r_n,
            if(kind like '%Covered%', price * {SHARE}, null)
                as savings_plan_savings_plan_effective_cost,
            json_object('user_team', 'team' || i % {TEAMS}) as resource_tags
        from lines
    """
    with duckdb.connect() as db:
        db.execute("set enable_progress_bar = false")
        db.execute(f"copy ({select}) to '{folder}/synthetic-{month:%Y-%m}.csv.gz' (header)")


def _require_totals(bench: Bench) -> None:
    with duckdb.connect() as db:
        db.execute("set enable_progress_bar = false")
        [bare] = db.execute(f"""
            select sum(type[2] * line_item_usage_amount::double), sum(coalesce(
                reservation_effective_cost, savings_plan_savings_plan_effective_cost,
                line_item_unblended_cost
            )::decimal(18, 10))
            from read_csv('{bench.data}/*', all_varchar = true)
            join (select unnest({_TYPES}) as type)
                on line_item_usage_type = 'USW2-BoxUsage:' || type[1]
            where line_item_line_item_type != 'SavingsPlanNegation'
        """).fetchall()
    sql = "select sum(device_hours) as hours, sum(spend) as spend from ledger_rows"
    found = json.loads(bench.time("query", sql, "--json").output)[0]
    if not all(map(math.isclose, found.values(), bare)):
        raise RuntimeError(f"the ledger has {found}, and the bare query {bare}")
