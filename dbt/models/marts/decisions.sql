with accepted as (
    select * from {{ ref('stg_journal__decision_terms') }}
    where is_acceptance
),

in_force as (
    select * from {{ ref('stg_journal__decision_terms') }}
    where is_current
),

reviews as (
    select
        body ->> 'decision_id' as decision_id,
        count(*) as review_count,
        max(recorded_at)::date as last_reviewed_on,
        arg_max(body ->> 'outcome', seq) as last_outcome
    from {{ source('journal', 'records') }}
    where type = 'review'
    group by all
)

select
    accepted.decision_id,
    accepted.terms ->> 'title' as title,
    if(accepted.superseded_by is null, 'accepted', 'superseded') as status,
    in_force.terms ->> 'owner' as owner,
    accepted.first_day as decided_on,
    accepted.recorded_at as accepted_at,
    (in_force.terms ->> 'review_date')::date as review_date,
    array_to_string(accepted.terms ->> '$.scope.workloads[*]', ', ') as workloads,
    accepted.terms ->> '$.scope.from' as first_month,
    accepted.terms ->> '$.scope.to' as last_month,
    accepted.terms ->> '$.capacity.provider' as provider,
    accepted.terms ->> '$.capacity.region' as region,
    accepted.terms ->> '$.capacity.hardware_family' as hardware_family,
    accepted.terms ->> 'chosen' as chosen,
    (accepted.terms ->> '$.options[*].kind')[
        list_position(accepted.terms ->> '$.options[*].name', chosen)
    ] as chosen_kind,
    accepted.terms ->> 'supersedes' as supersedes,
    accepted.superseded_by,
    accepted.body ->> 'override_reason' as override_reason,
    in_force.terms ->> 'confidence' as confidence,
    in_force.terms ->> 'limitations' as limitations,
    accepted.body ->> 'rationale' as rationale,
    accepted.body ->> 'file' as file,
    coalesce(reviews.review_count, 0) as review_count,
    reviews.last_reviewed_on,
    reviews.last_outcome
from accepted
inner join in_force on accepted.decision_id = in_force.decision_id
left join reviews on accepted.decision_id = reviews.decision_id
order by accepted.decision_id
