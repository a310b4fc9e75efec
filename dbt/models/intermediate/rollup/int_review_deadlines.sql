{{ config(materialized='ephemeral') }}

with assumptions as (
    select
        *,
        unnest(terms -> '$.assumptions[*]') as item
    from {{ ref('stg_journal__decision_terms') }}
),

deadlines as (
    select
        decision_id,
        seq,
        is_current,
        last_day,
        'review-date' as trigger_name,
        terms ->> 'owner' as owner,
        'the review date comes' as rule,
        (terms ->> 'review_date')::date as due_on
    from {{ ref('stg_journal__decision_terms') }}
    union all
    select
        decision_id,
        seq,
        is_current,
        last_day,
        'expires:' || (item ->> 'name') as trigger_name,
        item ->> 'owner' as owner,
        'the assumption ' || (item ->> 'name') || ' expires' as rule,
        (item ->> 'expires')::date as due_on
    from assumptions
)

-- A date that a review moved before it came never fires; one that had come stays on record.
select
    deadlines.decision_id,
    deadlines.trigger_name,
    deadlines.due_on::varchar as period,
    arg_max(deadlines.owner, deadlines.seq) as owner,
    deadlines.rule,
    if(
        deadlines.due_on
        <= least(ledger.today, last_day({{ first_day_of('ledger.through_month') }})),
        'fired',
        'clear'
    ) as verdict
from deadlines
cross join {{ source('settings', 'ledger') }} as ledger
where deadlines.due_on <= deadlines.last_day + (not deadlines.is_current)::integer
group by all
