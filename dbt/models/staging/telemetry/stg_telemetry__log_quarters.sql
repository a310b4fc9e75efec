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
        end as first_at,
        sources.observes,
        {{ is_in_service('sources', 'stretches.period') }} as is_owed
    from {{ source('evidence', 'nvidia_smi_stretches') }} as stretches
    inner join {{ source('settings', 'sources') }} as sources on stretches.source = sources.source
),

quarters as (
    select
        *,
        unnest(quarters) as amounts,
        generate_subscripts(quarters, 1) - 1 as quarters_before
    from stretches
),

timed as (
    select
        *,
        time_bucket(to_minutes(15), first_at) + to_minutes(15 * quarters_before) as quarter_at,
        sum(struct_extract(amounts, 'seen')) over (partition by source, device, quarter_at)
            as source_seconds,
        -- Without a UUID, only a month of equal readings shows that two sources have one log.
        if(
            device ilike 'gpu-%' and not contains(device, '/'),
            device,
            concat_ws(
                '|', device, machine, min(started_at) over same_month,
                sum(struct_extract(amounts, 'seen')) over same_month,
                sum(struct_extract(amounts, 'busy')) over same_month
            )
        ) as gpu
    from quarters
    window same_month as (partition by source, period)
)

select
    source,
    -- Of several sources that saw a GPU at one time, the one that saw most counts.
    first(source) over (
        partition by gpu, quarter_at, observes, is_owed order by source_seconds desc, source asc
    ) as counting_source,
    quarter_at,
    device,
    machine as host,
    device_model,
    struct_extract(amounts, 'seen') as seen_seconds,
    struct_extract(amounts, 'unread') as unread_seconds,
    struct_extract(amounts, 'busy') as busy_seconds
from timed
