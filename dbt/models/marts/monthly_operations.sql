with jobs as (
    select
        {{ month_of('usage_date') }} as month,
        sum(jobs_completed) as jobs_completed,
        sum(jobs_failed) as jobs_failed,
        max(queue_delay_p95_seconds) as queue_delay_p95_seconds
    from {{ ref('daily_operations') }}
    group by all
),

held as (
    select
        month,
        if(
            bool_and(is_covered and held_hours is not null),
            round(sum(held_hours) / sum(available_hours), 4),
            null
        ) as held_share
    from {{ ref('inventory_utilisation') }}
    group by all
)

select
    months.month,
    held.held_share,
    round(clocks.busy_hours / clocks.held_hours, 4) as busy_share,
    jobs.* exclude (month)
from {{ ref('int_months') }} as months
left join jobs on months.month = jobs.month
left join held on months.month = held.month
left join {{ ref('monthly_clocks') }} as clocks on months.month = clocks.month
order by months.month
