{{ config(materialized='ephemeral') }}

with listed as (
    select
        decision_id,
        first_day,
        least(last_day, horizon.last_seen) as last_day,
        is_current,
        watched,
        try_cast(terms ->> '$.demand_cases.base' as decimal(38, 9)) as base_demand,
        try_cast(terms -> '$.demand_cases.base' as map (varchar, varchar)) as base_steps,
        if(
            (terms ->> '$.evidence.demand.alone') = 'true',
            terms ->> '$.evidence.demand.model',
            null
        ) as sole_model,
        unnest(terms -> '$.review_triggers[*]') as item
    from {{ ref('stg_journal__decision_terms') }}
    cross join {{ ref('int_review_horizon') }} as horizon
)

select
    * exclude (item, base_demand, base_steps, sole_model, watched),
    item ->> 'name' as trigger_name,
    item ->> 'owner' as owner,
    item ->> 'grain' as grain,
    coalesce(item ->> 'metric', 'event:' || (item ->> 'event')) as metric,
    if(metric in ('device_hours', 'forecast_error'), sole_model, null) as device_model,
    -- The other metrics are not kept by project.
    if(
        metric in (
            'device_hours', 'forecast_error', 'owned_hours', 'rented_hours', 'rented_spend',
            'credits'
        ),
        watched,
        null
    ) as workloads,
    json_merge_patch(
        item, json_object('device_model', device_model, 'workloads', workloads)
    )::varchar as definition,
    if(metric = 'forecast_error', base_demand, null) as forecast,
    if(metric = 'forecast_error', map_entries(base_steps), null) as forecast_steps,
    (item ->> 'above')::decimal(38, 9) as above,
    (item ->> 'below')::decimal(38, 9) as below,
    (item ->> 'baseline')::decimal(38, 9) as baseline,
    (item ->> 'moves_by')::decimal(38, 9) as moves_by,
    (item ->> 'closes') is null as is_in_a_row,
    coalesce(
        item ->> 'consecutive_months', item ->> 'consecutive_days', item ->> 'closes', '1'
    )::integer as periods_needed,
    concat_ws(
        ' ',
        coalesce(item ->> 'metric', 'the event ' || (item ->> 'event')),
        'of ' || device_model,
        'in ' || array_to_string(workloads, ', '),
        '(against ' || rtrim(rtrim(forecast::varchar, '0'), '.') || ')',
        if(forecast_steps is null, null, '(against each month''s base case)'),
        nullif(
            concat_ws(' or ', 'above ' || (item ->> 'above'), 'below ' || (item ->> 'below')),
            ''
        ),
        'moves by ' || rtrim(rtrim((moves_by * 100)::varchar, '0'), '.') || '% from '
        || (item ->> 'baseline'),
        'for ' || nullif(item ->> 'consecutive_months', '1') || ' closed months in a row',
        'for ' || nullif(item ->> 'consecutive_days', '1') || ' days in a row',
        'at ' || nullif(item ->> 'closes', '1') || ' closes'
    ) as rule
from listed
