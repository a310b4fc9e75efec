with posted as (
    select
        source,
        {{ month_of('usage_date') }} as month,
        count(*) as row_count,
        sum(if(ownership = 'owned', device_hours, 0)) as owned_hours,
        sum(if(ownership = 'rented', device_hours, 0)) as rented_hours,
        sum(spend) as spend,
        sum(credits) as credits,
        sum(device_hours) as device_hours,
        sum(device_hours) filter (where clock = 'device-busy') as busy_only_hours
    from {{ ref('ledger_rows') }}
    group by all
),

hourly as (
    select
        source,
        {{ month_of('hour_at') }} as month,
        sum(mean_devices) as hourly_hours
    from {{ ref('hourly_demand') }}
    group by all
)

select * from posted
full join hourly using (source, month)  -- noqa: ST07
order by source, month
