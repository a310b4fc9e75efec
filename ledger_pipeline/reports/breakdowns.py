"""The report's tables, summed in SQL so that their size does not follow the ledger's."""

from typing import Literal

from ledger_pipeline.reports.contents import Report, Row

LEDGER_LINES = "from shown_lines order by line_number"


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
    return report.rows(
        f"from source_operations where {report.within('month')} order by source, month"
    )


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
