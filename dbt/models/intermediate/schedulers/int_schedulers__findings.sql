{{ config(materialized='ephemeral') }}

with odd_shapes as (
    select
        shape_key,
        min(unsized_code) filter (parts is null) as unsized_code,
        min(unknown_name) filter (parts is null) as unknown_name,
        bool_or(may_be_sliced) as may_be_sliced
    from {{ ref('int_schedulers__shapes') }}
    where parts is null or may_be_sliced
    group by shape_key
),

logs as (
    select
        source,
        {{ to_second('max(last_at)') }} as latest_second
    from {{ ref('stg_schedulers__sightings') }}
    group by source
),

flagged as (
    select
        attempts.source,
        attempts.job_id,
        attempts.start_second,
        odd_shapes.unknown_name,
        not (attempts.has_ended or attempts.is_runaway or attempts.is_continued)
        and attempts.until_second < logs.latest_second - 86400 as is_lost,
        -- A runaway's true end is unknown.
        if(
            attempts.is_runaway,
            attempts.start_second,
            coalesce(attempts.doubted_until, attempts.until_second)
        ) as last_second,
        unnest([
            case when attempts.is_runaway then 'runaway-job' end,
            case when is_lost then 'lost-end' end,
            case when attempts.has_lost_stop then 'lost-stop' end,
            odd_shapes.unsized_code,
            case when attempts.has_wrong_zone then 'wrong-zone' end,
            case when odd_shapes.may_be_sliced then 'possible-mig' end,
            case when attempts.is_clipped then 'clipped-start' end,
            case
                when attempts.doubted_until is not null then 'impossible-end'
                when attempts.disagrees_with_elapsed then 'elapsed-differs'
            end
        ]) as code
    from {{ ref('int_schedulers__attempts') }} as attempts
    left join logs on attempts.source = logs.source
    left join odd_shapes on attempts.shape_key = odd_shapes.shape_key
    where
        attempts.start_second is not null
        and (
            not attempts.has_ended
            or attempts.has_wrong_zone
            or attempts.has_lost_stop
            or attempts.is_clipped
            or attempts.disagrees_with_elapsed
            or odd_shapes.shape_key is not null
        )
    union all by name
    select
        waits.source,
        waits.job_id,
        waits.runaway_wait_second as start_second,
        coalesce(waits.start_second, waits.until_second) as last_second,
        'runaway-wait' as code
    from {{ ref('int_schedulers__attempts') }} as waits
    where waits.runaway_wait_second is not null
),

by_month as (
    select
        flagged.source,
        flagged.job_id,
        flagged.code,
        flagged.unknown_name,
        -- A runaway that began before the source's first month is still named there.
        {{ each_month_of('flagged.start_second', 'flagged.last_second') }} as job_month,
        sources.since_month
    from flagged
    inner join {{ source('settings', 'sources') }} as sources on flagged.source = sources.source
    where flagged.code is not null
)

select
    source,
    greatest(job_month, since_month) as month,
    code,
    job_month < since_month as is_earlier,
    {{ some_jobs('job_id') }} as jobs,
    string_agg(distinct unknown_name, ', ' order by unknown_name) as unknown_names
from by_month
where job_month >= since_month or code = 'runaway-job'
group by source, month, code, is_earlier
