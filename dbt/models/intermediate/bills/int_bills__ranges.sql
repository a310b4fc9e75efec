{{ config(materialized='ephemeral') }}

-- A console's download starts where a person chose. A week of lines without a break shows
-- an account in daily use, where a day without lines is a day that is missing.
with delivered as (
    select
        source,
        usage_month as month,
        from_json(files, '["varchar"]') as files,
        is_invoiced,
        unnest(usage_dates) as usage_date
    from {{ source('evidence', 'bill_totals') }}
    where billing_month = usage_month
),

days as (
    select
        source,
        month,
        usage_date,
        flatten(list(files)) as files,
        bool_and(is_invoiced) as is_invoiced
    from delivered
    group by all
),

stepped as (
    select
        *,
        count(distinct usage_date) over (
            partition by source order by usage_date
            range between current row and interval 6 day following
        ) = 7 as begins_full_week,
        -- One file with lines on both sides shows the days between to have been quiet.
        coalesce(list_has_any(files, lag(files) over so_far), false)
            as follows_its_file
    from days
    window so_far as (partition by source order by usage_date)
)

select
    source,
    month,
    min(usage_date) as first_date,
    arg_min(begins_full_week, usage_date) as is_in_daily_use
from stepped
where not is_invoiced
group by source, month
having day(first_date) > 1 and not arg_min(follows_its_file, usage_date)
