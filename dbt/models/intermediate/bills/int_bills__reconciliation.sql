select
    null::varchar as source,
    null::varchar as billing_month,
    null::varchar as currency,
    null::bigint as lines,
    null::decimal(38, 9) as bill_total,
    null::decimal(38, 9) as accelerator_total,
    null::decimal(38, 9) as other_total
from {{ source('settings', 'sources') }}
where false
