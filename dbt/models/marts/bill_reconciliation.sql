select
    source,
    period as billing_month,
    * exclude (source, period)
from {{ source('journal', 'reconciliation') }}
order by source, billing_month, currency
