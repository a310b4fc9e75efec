with evaluated as (
    select * from {{ ref('int_review_counts') }}
    union all by name
    select
        *,
        (verdict = 'fired')::integer as running_count,
        if(verdict = 'fired', period, null) as fired_since
    from {{ ref('int_review_deadlines') }}
),

-- A firing that a review has seen stays reviewed for as long as it lasts.
reviewed as (
    select distinct
        evaluated.decision_id,
        evaluated.trigger_name,
        evaluated.fired_since
    from evaluated
    inner join {{ ref('int_review_closings') }} as closings
        on
            evaluated.decision_id = closings.decision_id
            and evaluated.trigger_name = closings.trigger_name
            and evaluated.period between closings.first_period and closings.last_period
),

removed as (
    select
        decision_id,
        trigger_name
    from {{ ref('int_review_triggers') }}
    group by all
    having not bool_or(is_current)
)

select
    evaluated.* exclude (definition),
    evaluated.verdict = 'fired'
    and reviewed.fired_since is null
    and decisions.status = 'accepted' as is_due,
    removed.trigger_name is not null as is_removed,
    evaluated.definition
from evaluated
inner join {{ ref('decisions') }} as decisions on evaluated.decision_id = decisions.decision_id
left join reviewed
    on
        evaluated.decision_id = reviewed.decision_id
        and evaluated.trigger_name = reviewed.trigger_name
        and evaluated.fired_since = reviewed.fired_since
left join removed
    on evaluated.decision_id = removed.decision_id and evaluated.trigger_name = removed.trigger_name
order by evaluated.decision_id, evaluated.trigger_name, evaluated.period
