{{ config(materialized='ephemeral') }}

with contested as (
    select * from {{ ref('int_schedulers__contested') }}
),

aliases as (
    select
        raw_id,
        start_second,
        min(job_id) as job_id
    from contested
    where raw_id is not null
    group by raw_id, start_second
),

owed as (
    select
        contested.* replace (coalesce(aliases.job_id, contested.job_id) as job_id),
        greatest(
            coalesce(contested.start_second, contested.submit_second),
            {{ to_second("(sources.since_month || '-01')::date") }}
        ) as owed_from,
        least(
            contested.until_second,
            {{ to_second("(sources.until_month || '-01')::date + interval 1 month") }}
        ) as owed_until
    from contested
    inner join {{ source('settings', 'sources') }} as sources on contested.source = sources.source
    left join aliases
        on contested.job_id = aliases.raw_id and contested.start_second = aliases.start_second
)

-- Of two records of one attempt, the one that stands first here is kept.
select
    *,
    row_number() over (
        order by
            start_second is null asc,
            has_ended desc,
            owed_until - owed_from desc,
            until_second - start_second desc,
            source asc,
            is_local asc,
            has_eligible desc,
            submit_second is null asc,
            account is null asc,
            hosts is null asc,
            exported_at desc,
            hash(owed) asc
    ) as standing
from owed
