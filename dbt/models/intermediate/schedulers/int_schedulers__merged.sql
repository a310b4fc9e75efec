{{ config(materialized='table') }}

with joined as (
    select
        *,
        start_second as recorded_start,
        case
            when start_second is not null and is_elsewhere is not true then earlier_until
        end as held_until,
        coalesce(
            (previous_state = 'RESIZING' and previous_until = start_second)
            or (held_until >= start_second and previous_state not in ('REQUEUED', 'PREEMPTED')),
            false
        ) as is_continuation
    from {{ ref('int_schedulers__sequenced') }}
),

trimmed as (
    select
        * replace (
            -- PBS keeps a job's first eligible time through every rerun.
            case
                when wait_second is not null then greatest(wait_second, held_until)
            end as wait_second,
            greatest(start_second, held_until) as start_second
        ),
        coalesce(
            lead(is_continuation) over (
                partition by source, job_id order by recorded_start, standing
            ),
            false
        ) as is_continued
    from joined
    where held_until is null or until_second > held_until or recorded_start >= held_until
),

wrong_zones as (
    select distinct
        ranked.source,
        ranked.job_id
    from {{ ref('int_schedulers__ranked') }} as ranked
    inner join {{ ref('int_schedulers__superseded') }} as superseded
        on ranked.standing = superseded.standing
    where superseded.has_wrong_zone
)

select
    trimmed.* exclude (
        owed_from, owed_until, standing, earlier_until, previous_until, previous_state,
        is_elsewhere, held_until, recorded_start
    ),
    wrong_zones.job_id is not null as has_wrong_zone
from trimmed
left join wrong_zones on trimmed.source = wrong_zones.source and trimmed.job_id = wrong_zones.job_id
