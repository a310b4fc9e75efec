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
        coalesce((item ->> 'kind') = 'dedicated', false) as is_purchase,
        coalesce((item ->> 'status_quo') = 'true', false) as is_status_quo,
        (item ->> 'term_months')::integer as term_months,
        if(is_purchase, ceil((item ->> 'life_years')::decimal(38, 9) * 12)::integer, term_months)
            as months_held,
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
                (first_day + to_months(months_held))::date - 1,
                last_day(((item ->> 'to') || '-01')::date)
            ),
            last_day(((terms ->> '$.scope.to') || '-01')::date)
        ) as final_day
    from options
    where
        (item ->> 'name') = (terms ->> 'chosen')
        and if(is_purchase, not is_status_quo, (item ->> 'committed_rate') is not null)
)

select
    decision_id as name,
    if(is_purchase, 'purchase', 'reservation') as kind,
    coalesce(item ->> 'model', terms ->> '$.evidence.demand.model') as device_model,
    terms ->> '$.capacity.hardware_family' as hardware_family,
    devices,
    (item ->> 'committed_rate')::double
    + coalesce((item ->> 'upfront')::double / (devices * (final_day - first_day + 1) * 24), 0)
        as committed_rate,
    (item ->> 'usage_rate')::double as usage_rate,
    -- A status quo was signed before the record, on a day that it does not give.
    if(is_status_quo, null, first_day) as starts_on,
    -- A successor says anew what is held. A term binds all the same, and so do devices once due.
    least(final_day, if(
        if(is_purchase, superseded_on <= first_day, term_months is null), superseded_on - 1, null
    )) as ends_on,
    decision_id,
    decided_on as known_on
from chosen
where coalesce(starts_on <= ends_on, true)
