"""The report's tables, summed in SQL so that their size does not follow the ledger's."""

from typing import Literal

from ledger_pipeline.reports.contents import Report, Row

MOST_TYPED_ROWS = 500
"""A typed source with more rows than this in a month is a vendor's download, and is summed."""

# A sum never mixes clocks, and gives a second clock only if every row in it has that one.
LEDGER_LINES = f"""
    with summed_months as (
        select source, month from shown_rows group by all
        having count(*) > {MOST_TYPED_ROWS}
            or source in (select source from source_coverage where is_collected)
    ),
    lines as (
        select
            if(purpose = 'NOT-RUN', min(usage_date)::varchar, month) as day,
            source, project, ownership, node_class, purpose,
            sum(wall_hours) as wall_hours,
            if(count(busy_hours) = count(*), sum(busy_hours), null) as busy_hours,
            sum(idle_hours) as idle_hours, sum(spend) as spend, sum(credits) as credits,
            list_sort(list_distinct(list(distinct notes))) as notes,
            count(*) as summed_rows, [0] as place
        from shown_rows semi join summed_months using (source, month)
        group by month, source, project, ownership, node_class, purpose,
            if(device_hours = 0, 'wall-clock', clock)
        union all
        select
            usage_date::varchar, source, project, ownership, node_class, purpose,
            wall_hours, busy_hours, idle_hours, spend, credits, [notes], null,
            string_split(entry_id[2:], '.')::integer[]
        from shown_rows anti join summed_months using (source, month)
    )
    from lines order by day, source, place, project, ownership, node_class, purpose, wall_hours
"""


def totals_by(report: Report, label: Literal["project", "purpose"], most: int) -> list[Row]:
    """The largest by share of spend or of hours, and then one row, without a name, for the rest."""
    return report.rows(f"""
        with totals as (
            select
                {label} as name,
                coalesce(sum(device_hours) filter (where ownership = 'owned'), 0) as owned_hours,
                coalesce(sum(device_hours) filter (where ownership = 'rented'), 0) as rented_hours,
                sum(spend) as spend,
                bool_or(device_hours is null) as has_unknown_hours
            from shown_rows where purpose != 'NOT-RUN' group by all
        ),
        shares as (
            select *,
                (owned_hours + rented_hours) / nullif(sum(owned_hours + rented_hours) over (), 0)
                    as hours_share,
                abs(spend) / nullif(sum(abs(spend)) over (), 0) as spend_share
            from totals
        ),
        ranked as (
            select *,
                row_number() over (order by greatest(hours_share, spend_share) desc, name) as place
            from shares
        )
        select
            if(count(*) = 1, any_value(name), null) as name,
            count(*) as members,
            sum(columns('^(owned_hours|rented_hours|spend)$')),
            round(sum(hours_share), 6) as hours_share,
            bool_or(has_unknown_hours) as has_unknown_hours
        from ranked group by least(place, {most + 1}) order by least(place, {most + 1})
    """)


def operations(report: Report) -> list[Row]:
    """Each source's months: utilisation beside completed work, failures and queue delay.

    Percentiles of days do not add up to a month's, so the delays are those of particular days.
    """
    return report.rows(f"""
        with utilisation as (
            select
                month, coalesce(source, 'log') as source, sum(devices) as devices,
                if(count(held_hours) = count(*), sum(held_hours) / sum(available_hours), null)
                    as held_share,
                if(count(busy_hours) = count(*), sum(busy_hours) / sum(available_hours), null)
                    as busy_share
            from inventory_utilisation group by all
        ),
        jobs as (
            select
                strftime(usage_date, '%Y-%m') as month, source,
                sum(columns('^jobs_')),
                median(queue_delay_p50_seconds) as usual_delay_seconds,
                max(queue_delay_p95_seconds) as worst_delay_seconds
            from daily_operations group by all
        ),
        sources as (select source from utilisation union select source from jobs),
        grid as (
            select month, source from source_coverage semi join sources using (source)
            union select month, source from utilisation
        )
        select
            source, month,
            case
                when state = 'open' then 'open'
                when is_collected and not is_covered then 'incomplete'
                else 'closed'
            end as state,
            devices, held_share, busy_share, jobs.* exclude (month, source), coverage.queued_hours
        from grid
        inner join monthly_rollup using (month)
        left join utilisation using (month, source)
        left join jobs using (month, source)
        left join source_coverage as coverage using (month, source)
        where {report.within("month")} order by source, month
    """)


def unused_reservations(report: Report) -> Row:
    return report.rows("""
        select count(*) as row_count, sum(idle_hours) as hours, sum(spend) as spend
        from shown_rows where purpose = 'idle-reservation'
    """)[0]


def coverage(report: Report) -> list[Row]:
    """For each source, how many of the settled months it owes it covers."""
    return report.rows(f"""
        select
            source, kind, is_collected,
            count(*) filter (where state != 'open') as months,
            list(month order by month) filter (where state != 'open' and not is_covered) as missing
        from source_coverage inner join monthly_rollup using (month)
        where {report.within("month")} group by all order by source
    """)


def reconciliation(report: Report) -> list[Row]:
    return report.rows(f"""
        select source, currency, count(*) as periods, sum(lines) as lines,
            if(count(bill_total) = count(*), sum(bill_total), null) as bill_total,
            if(count(accelerator_total) = count(*), sum(accelerator_total), null)
                as accelerator_total
        from bill_reconciliation where {report.within("billing_month")}
        group by all order by source, currency
    """)
