with written as (
    select
        entries.*,
        commits.recorded_at,
        commits.reason as commit_reason
    from {{ source('journal', 'entries') }} as entries
    inner join {{ source('journal', 'commits') }} as commits on entries.seq = commits.seq
),

reversals as (
    select
        original.* replace (
            reversal.seq as seq,
            reversal.id as id,
            reversal.reverses as reverses,
            reversal.reason as reason,
            reversal.recorded_at as recorded_at,
            coalesce(original.first_recorded_on, original.recorded_at::date) as first_recorded_on,
            -original.wall_hours as wall_hours,
            -original.busy_hours as busy_hours,
            -original.idle_hours as idle_hours,
            -original.spend as spend,
            -original.credits as credits
        )
    from written as reversal
    inner join written as original on reversal.reverses = original.id
),

restatements as (
    select
        seq,
        source,
        usage_date,
        min(reason) as reason
    from reversals
    group by all
),

-- A replacement shares the reason of the reversal that made way for it.
additions as (
    select
        written.* replace (
            coalesce(written.commit_reason, restatements.reason) as reason,
            coalesce(written.first_recorded_on, written.recorded_at::date) as first_recorded_on
        )
    from written
    left join restatements
        on
            written.seq = restatements.seq
            and written.source = restatements.source
            and written.usage_date = restatements.usage_date
    where written.reverses is null
),

entries as (
    select * from additions
    union all by name
    select * from reversals
)

select
    seq,
    id as entry_id,
    recorded_at,
    reverses,
    reason,
    usage_date,
    source,
    project,
    ownership,
    node_class,
    device_model,
    purpose,
    coalesce(wall_hours, busy_hours) as device_hours,
    case
        when wall_hours is not null then 'wall-clock'
        when busy_hours is not null then 'device-busy'
    end as clock,
    wall_hours,
    busy_hours,
    idle_hours,
    spend,
    credits,
    notes,
    first_recorded_on - usage_date > 45 as is_reconstructed
from entries
order by seq, split_part(id, '.', 2)::integer
