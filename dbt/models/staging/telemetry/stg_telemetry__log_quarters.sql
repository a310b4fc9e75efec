{{ config(materialized='table') }}

-- DuckDB reads a repeated time as its second pass. The first has the offset of a few hours before.
with stretches as (
    select
        stretches.*,
        coalesce(stretches.host, lower(sources.options ->> 'host')) as machine,
        case stretches.clock
            when 'utc' then stretches.started_at
            when 'local' then timezone('UTC', timezone(sources.timezone, stretches.started_at))
            else
                timezone('UTC', timezone(sources.timezone, stretches.started_at - to_hours(3)))
                + to_hours(3)
        end as first_at
    from {{ source('evidence', 'nvidia_smi_stretches') }} as stretches
    inner join {{ source('settings', 'sources') }} as sources on stretches.source = sources.source
),

quarters as (
    select
        *,
        unnest(quarters) as amounts,
        generate_subscripts(quarters, 1) - 1 as quarters_before
    from stretches
)

select
    source,
    time_bucket(to_minutes(15), first_at) + to_minutes(15 * quarters_before) as quarter_at,
    device,
    machine as host,
    device_model,
    struct_extract(amounts, 'seen') as seen_seconds,
    struct_extract(amounts, 'unread') as unread_seconds,
    struct_extract(amounts, 'busy') as busy_seconds
from quarters
