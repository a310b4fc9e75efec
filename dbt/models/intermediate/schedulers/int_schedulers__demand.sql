{{ config(materialized='table') }}

with lots as not materialized (
    select
        attempts.source,
        shapes.device_model,
        hash(attempts.source, shapes.device_model) as curve,
        shapes.parts,
        shapes.parts * attempts.waiting_tasks as waiting_parts,
        attempts.wait_second,
        coalesce(attempts.start_second, attempts.until_second) as wait_until,
        attempts.start_second,
        attempts.until_second,
        attempts.is_runaway
    from {{ ref('int_schedulers__attempts') }} as attempts
    inner join {{ ref('int_schedulers__shapes') }} as shapes
        on attempts.shape_key = shapes.shape_key
    where shapes.parts > 0
),

curves as (
    select distinct
        curve,
        source,
        device_model
    from lots
),

-- A job that ends frees its devices for one that starts in the same second.
changes as (
    select
        curve,
        at_second,
        sum(change)::bigint as change
    from (
        select
            curve,
            unnest([start_second, until_second]) as at_second,
            unnest([parts, -parts]) as change
        from lots
        where until_second > start_second and not is_runaway
    ) as events
    group by curve, at_second
),

levels as (
    select
        *,
        sum(change) over (
            partition by curve order by at_second rows unbounded preceding
        )::bigint as level
    from changes
),

-- Each hour's changes: their sum, and how much of the hour they act on.
held as (
    select
        curve,
        at_second // 3600 as hour_number,
        sum(change) as change,
        sum(change * (3600 - at_second % 3600)) as change_seconds,
        max(level) as highest,
        bool_or(at_second % 3600 = 0) as changes_at_once
    from levels
    group by curve, hour_number
),

queued as (
    select
        curve,
        at_second // 3600 as hour_number,
        sum(change) as change,
        sum(change::hugeint * (3600 - at_second % 3600)) as change_seconds
    from (
        select
            curve,
            unnest([wait_second, wait_until]) as at_second,
            unnest([waiting_parts, -waiting_parts]) as change
        from lots
        where wait_until > wait_second
    ) as events
    group by curve, hour_number
),

hours as (
    select
        curve,
        unnest(range(min(hour_number), max(hour_number) + 1)) as hour_number
    from (
        select curve, hour_number from held  -- noqa: LT09
        union all
        select curve, hour_number from queued  -- noqa: LT09
    ) as changed
    group by curve
),

swept as (
    select
        hours.curve,
        {{ from_second('hours.hour_number * 3600') }} as hour_at,
        coalesce(sum(held.change) over earlier, 0) as carried,
        carried * 3600 + coalesce(held.change_seconds, 0) as held_seconds,
        greatest(held.highest, case when held.changes_at_once then 0 else carried end) as peak,
        coalesce(sum(queued.change) over earlier, 0) * 3600
        + coalesce(queued.change_seconds, 0) as queued_seconds
    from hours
    left join held on hours.curve = held.curve and hours.hour_number = held.hour_number
    left join queued on hours.curve = queued.curve and hours.hour_number = queued.hour_number
    window earlier as (
        partition by hours.curve order by hours.hour_number
        rows between unbounded preceding and 1 preceding
    )
)

select
    curves.source,
    swept.hour_at,
    curves.device_model,
    {{ part_seconds_as_hours('swept.held_seconds') }} as mean_devices,
    (swept.peak / {{ parts_per_device() }})::decimal(38, 9) as peak_devices,
    case
        when coverage.has_queue_data or swept.queued_seconds > 0
            then {{ part_seconds_as_hours('swept.queued_seconds') }}
    end as queued_devices
from swept
inner join curves on swept.curve = curves.curve
left join {{ ref('int_schedulers__coverage') }} as coverage
    on curves.source = coverage.source and strftime(swept.hour_at, '%Y-%m') = coverage.month
where swept.held_seconds > 0 or swept.queued_seconds > 0
