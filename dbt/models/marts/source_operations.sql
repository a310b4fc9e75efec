with utilisation as (
    select
        month,
        coalesce(source, 'log') as source,
        sum(devices) as devices,
        {{ sum_if_all_known('held_hours') }} / sum(available_hours) as held_share,
        {{ sum_if_all_known('busy_hours') }} / sum(available_hours) as busy_share
    from {{ ref('inventory_utilisation') }}
    group by all
),

-- Percentiles of days do not add up to a month's, so the delays are those of particular days.
jobs as (
    select
        {{ month_of('usage_date') }} as month,
        source,
        sum(jobs_started) as jobs_started,
        sum(jobs_completed) as jobs_completed,
        sum(jobs_failed) as jobs_failed,
        median(queue_delay_p50_seconds) as usual_delay_seconds,
        max(queue_delay_p95_seconds) as worst_delay_seconds
    from {{ ref('daily_operations') }}
    group by all
),

grid as (
    select
        month,
        source
    from {{ ref('source_coverage') }}
    where
        source in (select utilisation.source from utilisation)
        or source in (select jobs.source from jobs)
    union
    select
        month,
        source
    from utilisation
)

select
    grid.source,
    grid.month,
    case
        when months.is_open then 'open'
        when coverage.is_collected and not coverage.is_covered then 'incomplete'
        else 'closed'
    end as state,
    utilisation.* exclude (month, source),
    jobs.* exclude (month, source),
    coverage.queued_hours
from grid
inner join {{ ref('int_months') }} as months on grid.month = months.month
left join utilisation on grid.month = utilisation.month and grid.source = utilisation.source
left join jobs on grid.month = jobs.month and grid.source = jobs.source
left join {{ ref('source_coverage') }} as coverage
    on grid.month = coverage.month and grid.source = coverage.source
order by grid.source, grid.month
