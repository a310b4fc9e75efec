with jobs as (
    select
        jobs.*,
        case when jobs.is_local then sources.timezone else 'UTC' end as zone,
        least(jobs.submit_at, jobs.eligible_at, jobs.start_at, jobs.end_at)::date as first_day,
        jobs.elapsed_seconds + coalesce(jobs.suspended_seconds, 0) as run_seconds
    from {{ source('evidence', 'scheduler_jobs') }} as jobs
    inner join {{ source('settings', 'sources') }} as sources on jobs.source = sources.source
),

-- Asking for a zone's rules is slow, so it is done once a day, not once a value.
days as (
    select
        zone,
        first_day,
        {{ second_by_offset_at('first_day', -3) }} - {{ to_second('first_day') }} as shift,
        {{ second_by_offset_at('first_day', 27) }} - {{ to_second('first_day') }} as next_shift
    from (
        select
            zone,
            unnest(range(min(first_day), max(first_day) + 400, interval 1 day)) as first_day
        from jobs
        group by zone
    )
),

calendar as (
    select
        zone,
        first_day::date as first_day,
        shift,
        coalesce(
            min(first_day) filter (shift != next_shift) over onward, max(first_day) over onward
        ) as steady_until
    from days
    window onward as (partition by zone order by first_day desc)
),

dated as not materialized (
    select
        jobs.*,
        calendar.shift,
        greatest(jobs.submit_at, jobs.eligible_at, jobs.start_at, jobs.end_at, jobs.pending_until)
        < calendar.steady_until as is_steady
    from jobs
    inner join calendar on jobs.zone = calendar.zone and jobs.first_day = calendar.first_day
),

steady as (
    select
        *,
        {{ to_second('submit_at') }} + shift as submit_second,
        {{ to_second('eligible_at') }} + shift as eligible_second,
        {{ to_second('start_at') }} + shift as start_second,
        {{ to_second('end_at') }} + shift as end_second,
        {{ to_second('pending_until') }} + shift as pending_second
    from dated
    where is_steady
),

-- Around a clock change, the readings of start and end that best agree with Elapsed are right.
readings as (
    select
        changing.*,
        {{ reading_of('start_at', 'starts.hours') }} as start_second,
        {{ reading_of('end_at', 'ends.hours') }} as end_second
    from (
        select
            *,
            row_number() over () as job_number
        from dated
        where not is_steady
    ) as changing
    cross join (values (-3), (3)) as starts (hours)
    cross join (values (-3), (3)) as ends (hours)
    qualify row_number() over (
        partition by changing.job_number
        order by
            end_second < start_second,
            abs(end_second - start_second - coalesce(changing.run_seconds, 0)),
            start_second < {{ reading_of('submit_at', -3) }},
            starts.hours,
            ends.hours
    ) = 1
),

changing as (
    select
        * exclude (job_number),
        {% for moment in ['submit', 'eligible'] -%}
            case
                when {{ reading_of(moment ~ '_at', 3) }} <= start_second
                    then {{ reading_of(moment ~ '_at', 3) }}
                else {{ reading_of(moment ~ '_at', -3) }}
            end as {{ moment }}_second,
        {% endfor -%}
        {{ reading_of('pending_until', -3) }} as pending_second
    from readings
),

converted as (
    select * from steady
    union all by name
    select * from changing
)

select
    source,
    cluster,
    job_id,
    raw_id,
    period,
    is_local,
    submit_at as written_submit_at,
    submit_second,
    start_second,
    -- A job without an eligible time was held, unless it went on to run.
    case
        when start_at is null and has_eligible then eligible_second
        else coalesce(eligible_second, submit_second)
    end as wait_second,
    -- An open record lasts as far as its export shows, never until today.
    case
        when start_at is null then coalesce(end_second, pending_second)
        when end_second >= start_second then end_second
        else start_second + coalesce(run_seconds, 0)
    end as until_second,
    end_at is not null as has_ended,
    run_seconds,
    limit_seconds,
    has_eligible,
    is_clipped,
    state,
    gres,
    task_count,
    task_limit,
    hosts,
    account,
    "partition",
    attributes,
    exported_at
from converted
