{{ config(materialized='table') }}

with totals as (
    select
        source,
        usage_month,
        billing_month,
        currency,
        sum(lines) as lines,
        sum(total) as total
    from {{ ref('stg_gcp__hours') }}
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
    from {{ ref('stg_gcp__spans') }} as spans
    inner join {{ ref('stg_gcp__hours') }} as hours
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
left join {{ ref('stg_gcp__spans') }} as spans
    on totals.source = spans.source and totals.usage_month = spans.usage_month
left join reaches on totals.source = reaches.source and totals.usage_month = reaches.usage_month
