{{ config(materialized='ephemeral') }}

with contested as (
    select * from {{ ref('stg_schedulers__jobs') }}
    where job_id in (select job_id from {{ ref('int_schedulers__rivals') }})
),

-- The entry that ended a restarted attempt may have been read after its next start.
late_stops as (
    select
        contested.source,
        contested.job_id,
        contested.start_second,
        min({{ to_second('stops.stop_at') }}) as stop_second
    from contested
    inner join {{ source('evidence', 'scheduler_stops') }} as stops
        on contested.source = stops.source and contested.job_id = stops.job_id
    where
        contested.state = 'RESTARTED'
        and stops.state in ('REQUEUED', 'CANCELLED')
        and {{ to_second('stops.stop_at') }}
        between contested.start_second + 1 and contested.until_second
    group by all
)

select
    contested.* replace (
        if(contested.state = 'RESTARTED', 'REQUEUED', contested.state) as state,
        if(
            contested.state = 'RESTARTED',
            coalesce(late_stops.stop_second, contested.start_second),
            contested.until_second
        ) as until_second
    ),
    contested.state = 'RESTARTED' and late_stops.stop_second is null as has_lost_stop
from contested
left join late_stops
    on
        contested.source = late_stops.source
        and contested.job_id = late_stops.job_id
        and contested.start_second = late_stops.start_second
