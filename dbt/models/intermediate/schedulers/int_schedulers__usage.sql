with runs as not materialized (
    select
        attempts.source,
        attempts.cluster,
        attempts.account,
        attempts.partition,
        attempts.attributes,
        shapes.node_class,
        shapes.device_model,
        shapes.parts,
        attempts.start_second // 86400 as first_day,
        (attempts.until_second - 1) // 86400 as last_day,
        attempts.start_second,
        attempts.until_second
    from {{ ref('int_schedulers__attempts') }} as attempts
    inner join {{ ref('int_schedulers__shapes') }} as shapes
        on attempts.shape_key = shapes.shape_key
    where
        attempts.until_second > attempts.start_second
        and not attempts.is_runaway
        and shapes.parts > 0
),

-- Jobs over the same days are summed before they are cut: they hold each of those days whole,
-- less what they miss of the first and of the last.
bundles as (
    select
        * exclude (parts, start_second, until_second),
        sum(parts) as total_parts,
        sum(parts * (start_second - first_day * 86400)) as missed_of_first,
        sum(parts * ((last_day + 1) * 86400 - until_second)) as missed_of_last
    from runs
    group by all
),

days as (
    select
        * exclude (first_day, last_day, total_parts, missed_of_first, missed_of_last),
        sum(
            total_parts * 86400
            - case when day_number = first_day then missed_of_first else 0 end
            - case when day_number = last_day then missed_of_last else 0 end
        ) as part_seconds
    from (
        select
            *,
            unnest(range(first_day, last_day + 1)) as day_number
        from bundles
    ) as spread
    group by all
)

select
    days.source,
    date '1970-01-01' + days.day_number::int as usage_date,
    -- A PBS job may have both an account and a project.
    coalesce(
        case when sources.project_from = 'project' then days.attributes ->> 'project' end,
        days.account
    ) as project,
    null::varchar as ownership,
    days.node_class,
    days.device_model,
    null::varchar as purpose,
    json_merge_patch(
        coalesce(days.attributes, '{}'),
        json_object(
            'account', days.account,
            'cluster', days.cluster,
            'partition', days.partition,
            'queue', days.partition,
            'project', null
        )
    )::varchar as attributes,
    {{ part_seconds_as_hours('days.part_seconds') }} as wall_hours,
    null::decimal(38, 9) as busy_hours,
    null::decimal(38, 9) as idle_hours,
    null::decimal(38, 9) as spend,
    null::decimal(38, 9) as credits,
    null::varchar as notes
from days
inner join {{ source('settings', 'sources') }} as sources on days.source = sources.source
