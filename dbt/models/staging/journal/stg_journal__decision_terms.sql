with recorded as (
    select
        seq,
        recorded_at,
        type = 'decision' as is_acceptance,
        body ->> 'decision_id' as decision_id,
        body -> 'record' as terms,
        body
    from {{ source('journal', 'records') }}
    where type in ('decision', 'review')
),

successors as (
    select
        terms ->> 'supersedes' as decision_id,
        decision_id as superseded_by,
        recorded_at::date as superseded_on
    from recorded
    where is_acceptance
)

-- A review's terms judge the periods that end from its day on, so history keeps its verdicts.
select
    recorded.*,
    successors.superseded_by,
    successors.superseded_on,
    first_value((recorded.body -> 'watched')::varchar[]) over in_order as watched,
    lead(recorded.seq) over in_order is null as is_current,
    greatest(
        (recorded.terms ->> 'date')::date,
        if(recorded.is_acceptance, null, recorded.recorded_at::date)
    ) as first_day,
    coalesce(
        lead(recorded.recorded_at::date - 1) over in_order,
        successors.superseded_on,
        date '9999-12-31'
    ) as last_day
from recorded
left join successors on recorded.decision_id = successors.decision_id
where recorded.terms is not null
window in_order as (partition by recorded.decision_id order by recorded.seq)
