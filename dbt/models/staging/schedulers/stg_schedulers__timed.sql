{{ config(materialized='ephemeral') }}

with jobs as not materialized (
    select
        jobs.*,
        sources.timezone,
        sources.kind = 'pbs' as is_pbs,
        least(jobs.submit_at, jobs.eligible_at, jobs.start_at, jobs.end_at)::date as first_day,
        jobs.elapsed_seconds + coalesce(jobs.suspended_seconds, 0) as run_seconds,
        -- Host names matter only where the inventory lists some.
        sources.source in (
            select listed.source from {{ source('settings', 'node_hosts') }} as listed
        ) as has_listed_hosts
    from {{ source('evidence', 'scheduler_jobs') }} as jobs
    inner join {{ source('settings', 'sources') }} as sources on jobs.source = sources.source
),

-- Asking for a zone's rules is slow, so it is done once a day, not once a value.
days as (
    select
        timezone,
        first_day,
        {{ shift_near('first_day', -3) }} as shift,
        {{ shift_near('first_day', 27) }} as next_shift
    from (
        select
            timezone,
            unnest(range(min(first_day), max(first_day) + 60, interval 1 day)) as first_day
        from jobs
        group by timezone
    ) as zone_days
),

calendar as (
    select
        timezone,
        first_day::date as first_day,
        shift,
        coalesce(
            min(first_day) filter (shift != next_shift) over onward, max(first_day) over onward
        ) as steady_until
    from days
    window onward as (partition by timezone order by first_day desc)
),

dated as not materialized (
    select
        jobs.*,
        if(jobs.is_local, calendar.shift, 0) as shift,
        not jobs.is_local
        or calendar.steady_until > greatest(
            jobs.submit_at, jobs.eligible_at, jobs.start_at, jobs.end_at, jobs.pending_until
        ) as is_steady
    from jobs
    inner join calendar on jobs.timezone = calendar.timezone and jobs.first_day = calendar.first_day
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

changing as (
    select
        *,
        {{ readings_of('submit_at') }} as submits,
        {{ readings_of('eligible_at') }} as eligibles,
        {{ readings_of('start_at') }} as starts,
        {{ readings_of('end_at') }} as ends,
        {{ to_second('timezone(timezone, pending_until)') }} as pending_second
    from dated
    where not is_steady
),

-- Around a clock change, the readings of start and end that best agree with Elapsed are right.
chosen as (
    select
        *,
        least(
            {% for start, end in [(1, 1), (1, 2), (2, 1), (2, 2)] -%}
                {
                    'is_backward': ends[{{ end }}] < starts[{{ start }}],
                    'miss': abs(ends[{{ end }}] - starts[{{ start }}] - coalesce(run_seconds, 0)),
                    'is_early': starts[{{ start }}] < submits[1],
                    'start_second': starts[{{ start }}],
                    'end_second': ends[{{ end }}]
                }{{ ',' if not loop.last }}
            {% endfor %}
        ) as best
    from changing
)

select * from steady
union all by name
select
    *,
    best.start_second,
    best.end_second,
    if(submits[2] <= best.start_second, submits[2], submits[1]) as submit_second,
    if(eligibles[2] <= best.start_second, eligibles[2], eligibles[1]) as eligible_second
from chosen
