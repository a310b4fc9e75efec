with dated as (
    select
        *,
        {{ month_of('usage_date') }} as month
    from {{ ref('ledger_rows') }}
),

-- A typed source with this many rows in a month is a vendor's download.
summed_months as (
    select
        source,
        month
    from dated
    group by all
    having
        count(*) > 500
        or source in (
            select coverage.source from {{ ref('source_coverage') }} as coverage
            where coverage.is_collected
        )
),

marked as (
    select
        *,
        (source, month) in (select * from summed_months) as is_summed
    from dated
),

-- A sum never mixes clocks, and gives a second clock only if every row in it has that one.
lines as (
    select
        month,
        if(purpose = 'NOT-RUN', min(usage_date)::varchar, month) as day,
        source,
        project,
        ownership,
        node_class,
        purpose,
        sum(wall_hours) as wall_hours,
        {{ sum_if_all_known('busy_hours') }} as busy_hours,
        sum(idle_hours) as idle_hours,
        sum(spend) as spend,
        sum(credits) as credits,
        list_sort(list_distinct(list(distinct notes))) as notes,
        count(*) as summed_rows,
        [0] as place
    from marked
    where is_summed
    group by
        month, source, project, ownership, node_class, purpose,
        if(device_hours = 0, 'wall-clock', clock)
    union all by name
    select
        month,
        usage_date::varchar as day,
        columns('^(source|project|ownership|node_class|purpose)$'),  -- noqa: AL03
        columns('^(wall_hours|busy_hours|idle_hours|spend|credits)$'),  -- noqa: AL03
        [notes] as notes,
        string_split(substring(entry_id, 2), '.')::integer[] as place
    from marked
    where not is_summed
)

select
    row_number() over (
        order by day, source, place, project, ownership, node_class, purpose, wall_hours
    ) as line_number,
    * exclude (place)
from lines
order by line_number
