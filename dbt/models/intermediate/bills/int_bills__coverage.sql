-- Stray usage on a neighbouring month's bill does not show that the month's own bill has come.
with months as (
    select
        source,
        usage_month as month,
        bool_and(coalesce(is_invoiced, false)) filter (billing_month = usage_month) as is_invoiced,
        max(last_usage_date) as last_usage_date,
        min(late_start_date) as late_start_date
    from {{ ref('int_bills__totals') }}
    group by all
    having bool_or(billing_month = usage_month)
),

judged as (
    select
        *,
        coalesce(last_usage_date >= last_day((month || '-01')::date), false) as reaches_end,
        is_invoiced or (reaches_end and late_start_date is null) as is_covered
    from months
)

select
    source,
    month,
    is_covered,
    false as has_queue_data,
    case
        when is_covered then null
        when late_start_date is not null
            then 'the export has nothing of this month before ' || late_start_date
        when last_usage_date is null then 'the bill is not invoiced and shows no metered day'
        else 'the bill is not invoiced and its lines stop on ' || last_usage_date
    end as reason
from judged
