{{ config(materialized='ephemeral') }}

with options as (
    select
        decision_id,
        superseded_on,
        terms,
        (terms ->> 'date')::date as decided_on,
        unnest(terms -> '$.options[*]') as item
    from {{ ref('stg_journal__decision_terms') }}
    where is_current
),

-- The dates and the month of 52/12 weeks are those that `decision compare` costs.
chosen as (
    select
        *,
        (item ->> 'term_months')::integer as term_months,
        ceil((item ->> 'lead_weeks')::double * 7)::integer as lead_days,
        coalesce((item ->> 'devices')::double, (item ->> 'committed_hours')::double / 728)
            as devices,
        greatest(
            greatest(
                ((terms ->> '$.scope.from') || '-01')::date,
                if(coalesce(term_months, lead_days) is null, null, decided_on)
            ) + coalesce(lead_days, 0),
            ((item ->> 'from') || '-01')::date
        ) as first_day,
        coalesce(
            least(
                (first_day + to_months(term_months))::date - 1,
                last_day(((item ->> 'to') || '-01')::date)
            ),
            last_day(((terms ->> '$.scope.to') || '-01')::date)
        ) as final_day
    from options
    where (item ->> 'name') = (terms ->> 'chosen') and (item ->> 'committed_rate') is not null
)

select
    decision_id as name,
    'reservation' as kind,
    coalesce(item ->> 'model', terms ->> '$.capacity.hardware_family') as device_model,
    devices,
    (item ->> 'committed_rate')::double
    + coalesce((item ->> 'upfront')::double / (devices * term_months * 730), 0) as committed_rate,
    (item ->> 'usage_rate')::double as usage_rate,
    -- A status quo was signed before the record, on a day that it does not give.
    if((item ->> 'status_quo') = 'true', null, first_day) as starts_on,
    -- A successor says anew what is held. A term binds all the same.
    least(final_day, if(term_months is null, superseded_on - 1, null)) as ends_on,
    decision_id,
    decided_on as known_on
from chosen
where coalesce(starts_on <= ends_on, true)
