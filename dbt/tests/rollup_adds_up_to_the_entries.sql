-- Entries and their reversals, simply summed, must give what the standing rows rolled up to.
{{ config(meta={'dagster': {'ref': {'name': 'monthly_rollup'} } }) }}

with posted as (
    select
        {{ month_of('usage_date') }} as month,
        sum(device_hours) as device_hours,
        sum(spend) as spend
    from {{ ref('ledger_entries') }}
    group by all
)

select monthly.month
from {{ ref('monthly_rollup') }} as monthly
left join posted on monthly.month = posted.month
where
    monthly.owned_hours + monthly.rented_hours != coalesce(posted.device_hours, 0)
    or monthly.rented_spend != coalesce(posted.spend, 0)
