-- Times are as written: a month's download runs from midnight to midnight in the vendor's zone.
-- Where a running rental ends is only assumed, so it shows nothing.
with written as (
    select distinct
        source,
        started_at::date as first_day,
        if(is_running, started_at, coalesce(ended_at, started_at))::date as final_day,
        quiet_months
    from {{ source('evidence', 'sheet_rows') }}
),

-- A rental that runs over from the month before does not show that this one was downloaded.
begun as (
    select
        source,
        {{ month_of('first_day') }} as month,
        max(max(final_day)) over (partition by source) as reached
    from written
    group by source, month
),

shown as (
    select
        source,
        month,
        if(
            reached >= last_day({{ first_day_of('month') }}),
            null,
            'its rows stop on ' || reached || '; download it again, or attest the month'
        ) as reason
    from begun
    union all by name
    select
        source,
        unnest(string_split(quiet_months, ',')) as month
    from written
    union all by name
    select
        source,
        strftime(unnest(generate_series(
            date_trunc('month', first_day),
            date_trunc('month', final_day + 1) - interval 1 month,
            interval 1 month
        )), '%Y-%m') as month
    from written
    where final_day > last_day(first_day)
)

select
    shown.source,
    shown.month,
    min(shown.reason) is null as is_covered,
    false as has_queue_data,
    min(shown.reason) as reason
from shown
inner join {{ source('settings', 'sources') }} as sources on shown.source = sources.source
where shown.month >= sources.owed_from
group by shown.source, shown.month
