{{ config(materialized='ephemeral') }}

-- Tax and corrections are dated to months that the export may never have seen, so only usage on
-- its own invoice shows which days it holds. A week without a gap shows an account in daily use,
-- where a day without lines is a day that is missing.
with days as (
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
    from {{ ref('stg_gcp__hours') }}
    where usage_lines > 0 and billing_month <= usage_month
    group by source, usage_month, usage_start_at::date
)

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
