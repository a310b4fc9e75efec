{{ config(materialized='ephemeral') }}

-- PBS frees the GPUs of a job while it is suspended.
with signals as (
    select
        source,
        cluster,
        job_id,
        state = 'RESUMED' as is_held,
        {{ to_second('stop_at') }} as at_second
    from {{ source('evidence', 'scheduler_stops') }}
    where state in ('SUSPENDED', 'RESUMED')
),

paused as (
    select
        merged.source,
        merged.job_id,
        merged.start_second,
        [{ 'at_second': merged.start_second, 'is_held': true }] || list(
            { 'at_second': signals.at_second, 'is_held': signals.is_held }
            order by signals.at_second, signals.is_held
        ) as changes
    from {{ ref('int_schedulers__merged') }} as merged
    inner join signals
        on
            merged.source = signals.source
            and merged.job_id = signals.job_id
            and merged.cluster is not distinct from signals.cluster
            and signals.at_second between merged.start_second and merged.until_second
    group by merged.source, merged.job_id, merged.start_second
    having not bool_and(signals.is_held)
),

stretches as (
    select
        source,
        job_id,
        start_second,
        generate_subscripts(changes, 1) as place,
        struct_extract(unnest(changes), 'at_second') as at_second,
        struct_extract(unnest(changes), 'is_held') as is_held
    from paused
),

pieces as (
    select
        *,
        lead(at_second) over (partition by source, job_id, start_second order by place)
            as next_second
    from stretches
    -- The last piece tells how the job ended, even if it holds nothing.
    qualify is_held or next_second is null
)

select
    merged.* replace (
        case
            when pieces.place is null then merged.start_second
            when pieces.is_held then pieces.at_second
            else merged.until_second
        end as start_second,
        coalesce(pieces.next_second, merged.until_second) as until_second,
        merged.is_continuation or coalesce(pieces.place > 1, false) as is_continuation,
        merged.is_continued or pieces.next_second is not null as is_continued,
        merged.has_ended and pieces.next_second is null as has_ended,
        merged.disagrees_with_elapsed and pieces.place is null as disagrees_with_elapsed,
        if(pieces.place is null, merged.sure_until, null) as sure_until
    )
from {{ ref('int_schedulers__merged') }} as merged
left join pieces
    on
        merged.source = pieces.source
        and merged.job_id = pieces.job_id
        and merged.start_second = pieces.start_second
