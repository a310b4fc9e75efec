{{ config(materialized='table') }}

-- As with the charges, an hour counts by the one kind of export that tells most of it.
with tellings as (
    select
        source,
        period as usage_month,
        billing_month,
        currency,
        usage_start_at,
        (exported_at is null, not is_detailed) as telling,
        max(usage_end_at) as usage_end_at,
        sum(lines) as lines,
        sum(usage_lines) as usage_lines,
        sum(total) as total
    from {{ source('evidence', 'gcp_batches') }}
    group by all
),

hours as (
    select *
    from tellings
    qualify row_number() over (
        partition by source, usage_start_at, billing_month, currency
        order by abs(total) desc, lines desc, telling asc
    ) = 1
),

totals as (
    select
        source,
        usage_month,
        billing_month,
        currency,
        sum(lines) as lines,
        sum(total) as total
    from hours
    group by all
),

kept as (
    select
        source,
        usage_month,
        billing_month,
        currency,
        sum(lines) as lines,
        sum(cost + coalesce(credits, 0)) as total
    from {{ ref('stg_gcp__charges') }}
    group by all
),

-- Tax and corrections are dated to months that the export may never have seen, so only usage on
-- its own invoice shows which days it holds. A week without a gap shows an account in daily use,
-- where a day without lines is a day that is missing.
days as (
    select
        source,
        usage_month,
        usage_start_at::date as usage_date,
        count(*) over (
            partition by source order by usage_start_at::date
            range between current row and interval 6 day following
        ) = 7 as begins_full_week,
        count(*) over (
            partition by source order by usage_start_at::date
            range between interval 6 day preceding and current row
        ) = 7 as ends_full_week
    from hours
    where usage_lines > 0 and billing_month <= usage_month
    group by source, usage_month, usage_start_at::date
),

spans as (
    select
        source,
        usage_month,
        min(usage_date) as first_date,
        day(first_date) > 1
        and count(*) = last_day(first_date) - first_date + 1
        and arg_min(begins_full_week, usage_date) as starts_late,
        arg_max(ends_full_week, usage_date) as stops_in_daily_use
    from days
    group by source, usage_month
),

-- Invoices follow Pacific time, so they run some hours into the next month. For a quiet account
-- that shows the month's end to have been exported.
reaches as (
    select
        spans.source,
        spans.usage_month,
        least(
            max(greatest(hours.usage_start_at, hours.usage_end_at - interval 1 second))::date,
            last_day(any_value(spans.first_date))
        ) as last_usage_date
    from spans
    inner join hours
        on spans.source = hours.source and spans.usage_month = hours.billing_month
    where
        not spans.stops_in_daily_use
        or (hours.usage_month = spans.usage_month and hours.usage_lines > 0)
    group by spans.source, spans.usage_month
)

select
    totals.source,
    totals.billing_month,
    totals.usage_month,
    totals.currency,
    totals.lines::bigint as lines,
    totals.total::decimal(38, 12) as billed_total,
    totals.total::decimal(38, 12) as effective_total,
    (totals.lines - coalesce(kept.lines, 0))::bigint as other_lines,
    (totals.total - coalesce(kept.total, 0))::decimal(38, 12) as other_billed,
    (totals.total - coalesce(kept.total, 0))::decimal(38, 12) as other_effective,
    reaches.last_usage_date,
    if(spans.starts_late, spans.first_date, null) as late_start_date,
    -- Nothing in the export marks a month as final.
    false as is_invoiced
from totals
left join kept
    on
        totals.source = kept.source
        and totals.usage_month = kept.usage_month
        and totals.billing_month = kept.billing_month
        and totals.currency = kept.currency
left join spans on totals.source = spans.source and totals.usage_month = spans.usage_month
left join reaches on totals.source = reaches.source and totals.usage_month = reaches.usage_month
