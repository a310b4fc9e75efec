{{ config(materialized='table') }}

with days as (
    select
        unnest(
            generate_series(
                (select min(triggers.first_day) from {{ ref('int_review_triggers') }} as triggers),
                today - 1,
                interval '1 day'
            )
        )::date as day
    from {{ ref('int_review_horizon') }}
),

-- Every settled month and finished day is a period, with or without a reading. An observation
-- or an event is a period of its own.
periods as (
    select
        'month' as grain,
        null as metric,
        month as period,
        last_day(first_day) as ends_on
    from {{ ref('int_months') }}
    where not is_open
    union all
    select
        'day' as grain,
        null as metric,
        day::varchar as period,
        day as ends_on
    from days
    union all
    select
        'observation' as grain,
        metric,
        period,
        try_cast(period as date) as ends_on
    from {{ ref('int_review_metrics') }}
),

labelled as (
    select
        {{ month_of('usage_date') }} as period,
        lower(project) as project,
        lower(purpose) as purpose,
        replace(lower(coalesce(device_model, 'unknown')), ' ', '') as model,
        ownership,
        sum(device_hours) as hours,
        sum(spend) as spend,
        sum(credits) as credits
    from {{ ref('ledger_rows') }}
    where
        exists (
            select 1 from {{ ref('int_review_triggers') }} as triggers
            where triggers.workloads is not null
        )
    group by all
),

scopes as (
    select distinct
        metric,
        device_model,
        workloads,
        list_transform(workloads, lambda name: lower(name)) as labels
    from {{ ref('int_review_triggers') }}
    where workloads is not null
),

narrowed as (
    select
        scopes.metric,
        scopes.device_model,
        scopes.workloads,
        labelled.period,
        round(sum(case scopes.metric
            when 'owned_hours' then if(labelled.ownership = 'owned', labelled.hours, 0)
            when 'rented_hours' then if(labelled.ownership = 'rented', labelled.hours, 0)
            when 'rented_spend' then labelled.spend
            when 'credits' then labelled.credits
            else labelled.hours
        end), 6)::decimal(38, 9) as observed
    from scopes
    inner join labelled
        on
            list_has_any(scopes.labels, [labelled.project, labelled.purpose])
            and labelled.model
            = coalesce(replace(lower(scopes.device_model), ' ', ''), labelled.model)
    group by all
),

readings as (
    select
        triggers.* exclude (first_day, is_current),
        periods.period,
        -- A month's figure holds until the next, and the first holds before it too.
        coalesce(triggers.forecast, coalesce(
            list_max(
                list_filter(triggers.forecast_steps, lambda step: step['key'] <= periods.period)
            ),
            list_min(triggers.forecast_steps)
        )['value']::decimal(38, 9)) as expected,
        -- A part is known only where the whole is, and is then 0 without a row.
        if(
            triggers.workloads is null or metrics.observed is null,
            metrics.observed,
            coalesce(narrowed.observed, 0)
        ) as measured,
        if(
            expected is null,
            measured,
            (abs(measured - expected) / nullif(expected, 0))::decimal(38, 9)
        ) as observed
    from {{ ref('int_review_triggers') }} as triggers
    inner join periods
        on
            triggers.grain = periods.grain
            and triggers.metric = coalesce(periods.metric, triggers.metric)
            and periods.ends_on between triggers.first_day and triggers.last_day
    left join {{ ref('int_review_metrics') }} as metrics
        on
            periods.period = metrics.period
            and metrics.metric
            = if(triggers.metric = 'forecast_error', 'device_hours', triggers.metric)
            || coalesce(':' || replace(lower(triggers.device_model), ' ', ''), '')
    left join narrowed
        on
            periods.period = narrowed.period
            and triggers.metric = narrowed.metric
            and triggers.workloads = narrowed.workloads
            and triggers.device_model is not distinct from narrowed.device_model
),

-- A trigger that has had no period yet still gets a line, so that it is seen to lack data.
unread as (
    select
        triggers.* exclude (first_day, is_current),
        left(triggers.last_day::varchar, if(triggers.grain = 'month', 7, 10)) as period
    from {{ ref('int_review_triggers') }} as triggers
    anti join readings
        on
            triggers.decision_id = readings.decision_id
            and triggers.trigger_name = readings.trigger_name
            and (triggers.rule = readings.rule or triggers.first_day > triggers.last_day)
    where triggers.is_current
),

combined as (
    select * from readings
    union all by name
    select * from unread
)

select
    decision_id,
    trigger_name,
    owner,
    rule,
    definition,
    periods_needed,
    is_in_a_row,
    starts_with(metric, 'event:') as is_event,
    period,
    observed,
    observed is not null and coalesce(
        is_event
        or observed > above
        or observed < below
        or abs(observed - baseline) >= abs(baseline) * moves_by,
        false
    ) as is_past
from combined
