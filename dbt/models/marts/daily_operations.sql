select
    usage_date,
    * exclude (usage_date, period)
from {{ source('journal', 'operations') }}
order by usage_date, source
