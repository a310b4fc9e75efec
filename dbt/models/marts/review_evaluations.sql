with closings as (
    select
        body ->> 'decision_id' as decision_id,
        unnest(body ->> '$.firings[*].trigger_name') as trigger_name,
        unnest(body ->> '$.firings[*].first') as first_period,
        unnest(body ->> '$.firings[*].last') as last_period
    from {{ source('journal', 'records') }}
    where type = 'review'
),

-- A count in a row restarts at a period that is not past the bound. A count of closes restarts
-- only after the review that it called for, and every event stands alone.
runs as (
    select
        readings.*,
        case
            when readings.is_event then row_number() over so_far
            when readings.is_in_a_row then count(*) filter (where not readings.is_past) over so_far
            else (
                select count(*) from closings
                where
                    closings.decision_id = readings.decision_id
                    and closings.trigger_name = readings.trigger_name
                    and closings.last_period < readings.period
            )
        end as run_number
    from {{ ref('int_review_readings') }} as readings
    window so_far as (
        partition by readings.decision_id, readings.trigger_name, readings.rule
        order by readings.period
    )
),

counted as (
    select
        *,
        count(*) filter (where is_past) over (
            partition by decision_id, trigger_name, rule, run_number order by period
        ) as running_count,
        case
            when observed is null then 'no-data'
            when is_past and running_count >= periods_needed then 'fired'
            else 'clear'
        end as verdict
    from runs
),

measured as (
    select
        decision_id,
        trigger_name,
        period,
        observed,
        verdict,
        owner,
        rule,
        running_count,
        if(verdict = 'fired', min(period) filter (where verdict = 'fired') over run, null)
            as fired_since
    from counted
    window run as (partition by decision_id, trigger_name, rule, run_number)
),

assumptions as (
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
),

-- A date that a review moved before it came never fires; one that had come stays on record.
timed as (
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
),

evaluated as (
    select * from measured
    union all by name
    select
        *,
        (verdict = 'fired')::integer as running_count,
        if(verdict = 'fired', period, null) as fired_since
    from timed
),

-- A firing that a review has seen stays reviewed for as long as it lasts.
reviewed as (
    select distinct
        evaluated.decision_id,
        evaluated.trigger_name,
        evaluated.fired_since
    from evaluated
    inner join closings
        on
            evaluated.decision_id = closings.decision_id
            and evaluated.trigger_name = closings.trigger_name
            and evaluated.period between closings.first_period and closings.last_period
)

select
    evaluated.*,
    evaluated.verdict = 'fired'
    and reviewed.fired_since is null
    and decisions.status = 'accepted' as is_due
from evaluated
inner join {{ ref('decisions') }} as decisions on evaluated.decision_id = decisions.decision_id
left join reviewed
    on
        evaluated.decision_id = reviewed.decision_id
        and evaluated.trigger_name = reviewed.trigger_name
        and evaluated.fired_since = reviewed.fired_since
order by evaluated.decision_id, evaluated.trigger_name, evaluated.period
