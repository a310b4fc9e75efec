-- Money that has no rate is a fault in int_typed__notices, so only a 0 is posted without one.
select
    {{ usage_labels() }},
    attributes,
    wall_hours,
    busy_hours,
    idle_hours,
    (spend * coalesce(exchange_rate, 0))::decimal(38, 9) as spend,
    (credits * coalesce(exchange_rate, 0))::decimal(38, 9) as credits,
    notes
from {{ ref('int_typed__counted') }}
where counted_under is null and not is_in_another_file and is_other is not true
