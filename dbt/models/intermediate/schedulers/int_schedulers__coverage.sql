{{ config(materialized='table') }}

with sightings as (
    select * from {{ ref('stg_schedulers__sightings') }}
),

logs as (
    select
        source,
        bool_or(sign = 'gpus') as records_gpus,
        max(last_at) as latest_at,
        min(month) filter (sign = 'exported') as first_exported,
        max(month) filter (sign = 'exported') as last_exported
    from sightings
    group by source
),

months as (
    select
        source,
        month,
        bool_or(sign = 'job') as has_job,
        bool_or(sign = 'exported') as is_exported,
        bool_or(sign = 'asked') as was_asked,
        bool_or(sign = 'queue') as has_queue_data
    from sightings
    where sign not in ('gpus', 'latest') and sign not like 'map:%'
    group by source, month
),

judged as (
    select
        months.source,
        months.month,
        months.has_queue_data and logs.records_gpus as has_queue_data,
        case
            when not logs.records_gpus and sources.kind = 'slurm'
                then
                    'no job in its log names a GPU, so GPUs are probably not recorded: '
                    || 'AccountingStorageTRES must list gres/gpu'
            when not logs.records_gpus
                then 'no job in its log names a GPU resource, so GPUs are probably not recorded'
            when months.is_exported and not months.has_job then 'its log has no job in this month'
            -- Jobs run across the ends of a month, so its neighbours' exports show some of them.
            when
                not months.has_job
                or (
                    not months.is_exported
                    and months.month between logs.first_exported and logs.last_exported
                )
                then
                    'its log shows only jobs that ran over from other months; the export for '
                    || 'this month seems to be missing'
            when
                not months.was_asked
                and logs.latest_at < (months.month || '-01')::date + interval 1 month
                then 'its log has no later record to show that this month is whole'
        end as reason
    from months
    inner join logs on months.source = logs.source
    inner join {{ source('settings', 'sources') }} as sources on months.source = sources.source
)

select
    source,
    month,
    reason is null as is_covered,
    has_queue_data,
    reason
from judged
