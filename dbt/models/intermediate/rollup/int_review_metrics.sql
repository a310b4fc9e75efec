{{ config(materialized='table') }}

-- What is known of an incomplete month is only a floor, so it is no reading at all.
with closed_months as (
    select
        rollups.month as period,
        rollups.owned_hours + rollups.rented_hours as device_hours,
        rollups.owned_hours,
        rollups.rented_hours,
        rollups.rented_spend,
        rollups.credits,
        rollups.idle_hours,
        if(totals.is_queue_known, rollups.queued_hours, null) as queued_hours,
        rollups.running_count,
        rollups.row_count
    from {{ ref('monthly_rollup') }} as rollups
    inner join {{ ref('int_month_totals') }} as totals on rollups.month = totals.month
    where rollups.state = 'closed'
),

model_hours as (
    select
        replace(lower(coalesce(device_model, 'unknown')), ' ', '') as model,
        strftime(usage_date, '%Y-%m') as period,
        sum(device_hours) as hours
    from {{ ref('ledger_rows') }}
    group by all
),

models as (select distinct model from model_hours),

-- Percentiles of several sources cannot be merged, so the slowest source speaks for the day.
days as (
    select
        usage_date::varchar as period,
        sum(jobs_started) as jobs_started,
        sum(jobs_completed) as jobs_completed,
        sum(jobs_failed) as jobs_failed,
        max(queue_delay_p50_seconds) as queue_delay_p50_seconds,
        max(queue_delay_p95_seconds) as queue_delay_p95_seconds
    from {{ ref('daily_operations') }}
    group by all
),

measured as (
    select
        period,
        to_json(closed_months) as figures
    from closed_months
    union all
    select
        period,
        to_json(days) as figures
    from days
),

built_in as (
    select
        period,
        figures,
        unnest(list_filter(json_keys(figures), lambda name: name != 'period')) as metric
    from measured
),

-- A second observation of a metric for the same day corrects the first.
observations as (
    select
        body ->> 'metric' as metric,
        body ->> 'date' as period,
        arg_max((body ->> 'value')::decimal(38, 9), position) as observed
    from {{ source('journal', 'records') }}
    where type = 'observation'
    group by all
)

-- Rows hold nine decimal places, so a sum of them can miss a round bound by a billionth.
select
    metric,
    period,
    round((figures ->> metric)::decimal(38, 9), 6)::decimal(38, 9) as observed
from built_in
union all
select
    'device_hours:' || models.model as metric,
    closed_months.period,
    round(coalesce(model_hours.hours, 0), 6)::decimal(38, 9) as observed
from closed_months
cross join models
left join model_hours
    on closed_months.period = model_hours.period and models.model = model_hours.model
union all
select * from observations
union all
select
    metric,
    left(period, 7) as period,
    arg_max(observed, observations.period) as observed
from observations
group by all
union all
select
    'event:' || (body ->> 'name') as metric,
    body ->> 'date' as period,
    1 as observed
from {{ source('journal', 'records') }}
where type = 'event'
group by all
