{{ config(materialized='ephemeral') }}

with watched_days as (
    select
        source,
        hour_at::date as usage_date,
        sum(seen_seconds) * 100 >= 86400 * 95 as is_whole
    from {{ ref('int_telemetry__hours') }}
    group by all
)

select
    observers.carrier as source,
    days.usage_date,
    list(distinct {{ telemetry_model_family('days.device_model') }}) as families,
    sum(days.read_seconds) as read_seconds,
    bool_and(
        watched_days.is_whole or (sources.options ->> 'gaps') is not distinct from 'powered-off'
    ) as is_whole
from {{ ref('int_telemetry__device_days') }} as days
inner join {{ ref('int_observers') }} as observers on days.source = observers.source
inner join {{ source('settings', 'sources') }} as sources on days.source = sources.source
inner join watched_days
    on days.source = watched_days.source and days.usage_date = watched_days.usage_date
where days.read_seconds > 0 and {{ is_in_service('observers', month_of('days.usage_date')) }}
group by all
