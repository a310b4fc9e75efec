with evaluations as (
    select
        *,
        (decision_id, trigger_name, rule) as series
    from {{ ref('review_evaluations') }}
),

firings as (
    select
        series,
        decision_id,
        trigger_name,
        rule,
        fired_since as first_period,
        max(period) as last_period,
        arg_max(owner, period) as owner,
        bool_or(is_due) as is_due
    from evaluations
    where verdict = 'fired'
    group by all
),

-- A count of closes stays at 1 through the periods after its first, so the count began with the
-- earliest of the unbroken periods at 1.
openings as (
    select
        series,
        period,
        coalesce(
            lag(running_count != 1 or verdict = 'fired') over (partition by series order by period),
            true
        ) as is_opening
    from evaluations
    qualify running_count = 1 and is_opening
),

events as (
    select distinct (decision_id, trigger_name, rule) as series
    from {{ ref('int_review_readings') }}
    where is_event
)

select
    firings.* exclude (series),
    openings.period as counted_since,
    events.series is not null as is_event,
    -- Firings are numbered, not dated: a restatement can move when one began.
    if(
        firings.is_due,
        concat(
            firings.decision_id, '/', firings.trigger_name, '/', decisions.review_count, '.',
            row_number() over (
                partition by firings.decision_id, firings.trigger_name, firings.is_due
                order by firings.first_period, firings.rule
            )
        ),
        null
    ) as episode
from firings
inner join {{ ref('decisions') }} as decisions on firings.decision_id = decisions.decision_id
left join events on firings.series = events.series
asof left join openings
    on firings.series = openings.series and firings.first_period >= openings.period
order by firings.decision_id, firings.trigger_name, firings.first_period, firings.rule
