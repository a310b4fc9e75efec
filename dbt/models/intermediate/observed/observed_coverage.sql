{{ config(materialized='table') }}

with shown as (
    {{ union_of_families('coverage', ['bills', 'schedulers', 'telemetry', 'typed']) }}
),

queues as (
    select
        source,
        period as month,
        sum(queued_devices) as queued_hours,
        true as has_demand
    from {{ ref('observed_demand') }}
    group by all
),

claims as (
    select
        source,
        month,
        is_covered as is_shown,
        has_queue_data,
        if(is_covered, null, reason) as missing
    from shown
    union all by name
    select
        source,
        month,
        true as is_attested,
        'note' as severity,
        'attested: ' || reason as message,
        message as portable_message
    from {{ source('settings', 'attestations') }}
    union all by name
    select * from {{ ref('int_notices') }}
    where severity != 'fault' and month is not null
    union all by name
    select * from queues
),

weighed as (
    select
        *,
        severity != 'gap' or count(is_attested) over (partition by source, month) = 0 as is_standing
    from claims
),

months as (
    select
        source,
        month,
        coalesce(bool_or(is_shown), false) as is_shown,
        coalesce(bool_or(is_attested), false) as is_attested,
        min(missing) as missing,
        count(*) filter (where severity = 'gap') > 0 as has_gap,
        bool_or(code = 'assumed-end' and is_standing) as is_assumed,
        count(*) filter (where severity = 'unresolved') > 0 as is_unresolved,
        coalesce(sum(queued_hours), if(bool_or(has_queue_data), 0, null)) as queued_hours,
        bool_or(has_queue_data) as has_queue_data,
        count(*) filter (where has_demand) > 0 as has_demand,
        string_agg(message, '; ' order by severity, message) filter (where is_standing) as notes,
        string_agg(portable_message, '; ' order by severity, message) filter (where is_standing)
            as portable_notes
    from weighed
    group by all
)

-- A person can vouch that nothing more is coming, but not for what an unknown line means.
select
    months.source,
    months.month,
    not months.is_unresolved
    and (months.is_attested or (months.is_shown and not months.has_gap)) as is_covered,
    -- Nothing waited in a month that is attested to have had no job, if the log shows a queue.
    coalesce(
        months.queued_hours,
        if(
            months.is_attested
            and not months.has_demand
            and (sources.billed_by is null or months.has_queue_data is null)
            and bool_or(months.has_queue_data) over (partition by months.source),
            0,
            null
        )
    )::decimal(38, 9) as queued_hours,
    if(months.is_attested, null, months.missing) as missing,
    months.notes,
    nullif(months.portable_notes, months.notes) as portable_notes,
    nullif(months.is_assumed, false) as is_assumed
from months
inner join {{ source('settings', 'sources') }} as sources on months.source = sources.source
where {{ is_in_service('sources', 'months.month') }}
