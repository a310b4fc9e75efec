-- Only hours that were measured on both clocks can be compared.
select
    {{ month_of('usage_date') }} as month,
    coalesce(list(distinct clock order by clock desc) filter (where device_hours != 0), [])
        as clocks,
    sum(wall_hours) filter (where busy_hours is not null and wall_hours > 0) as held_hours,
    sum(busy_hours) filter (where wall_hours > 0) as busy_hours,
    sum(wall_hours) filter (where busy_hours is null) as held_only_hours,
    sum(busy_hours) filter (where wall_hours is null) as busy_only_hours
from {{ ref('ledger_rows') }}
group by all
order by month
