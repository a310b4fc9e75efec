{{ config(materialized='table') }}

-- An observer's rows pass through the attribution rules too, and int_usage_with_busy then moves
-- them to the observed source. The purpose `untied` marks those that name no workload.
select
    days.source,
    days.usage_date,
    days.attributes ->> 'namespace' as project,
    null::varchar as ownership,
    days.node_class,
    days.ledger_model as device_model,
    if(
        sources.observes is not null
        and coalesce(
            days.attributes ->> 'namespace',
            {{ attribute_of('days.attributes', 'sources.project_from') }}
        ) is null,
        'untied',
        null
    ) as purpose,
    days.attributes,
    (sum(days.held_seconds) / 3600)::decimal(38, 9) as wall_hours,
    (sum(days.busy_seconds) / 3600)::decimal(38, 9) as busy_hours,
    0::decimal(38, 9) as idle_hours,
    null::decimal(38, 9) as spend,
    null::decimal(38, 9) as credits,
    null::varchar as notes
from {{ ref('int_telemetry__device_days') }} as days
inner join {{ source('settings', 'sources') }} as sources on days.source = sources.source
where days.held_seconds > 0 or days.busy_seconds > 0
group by all
