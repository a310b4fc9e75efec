{{ config(materialized='ephemeral') }}

-- A count in a row restarts at a period that is not past the bound. A count of closes restarts
-- only after the review that it called for, and every event stands alone.
with runs as (
    select
        readings.*,
        case
            when readings.is_event then row_number() over so_far
            when readings.is_in_a_row then count(*) filter (where not readings.is_past) over so_far
            else (
                select count(*) from {{ ref('int_review_closings') }} as closings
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
)

select
    decision_id,
    trigger_name,
    period,
    observed,
    verdict,
    owner,
    rule,
    definition,
    running_count,
    if(verdict = 'fired', min(period) filter (where verdict = 'fired') over run, null)
        as fired_since
from counted
window run as (partition by decision_id, trigger_name, rule, run_number)
