select
    null::varchar as source,
    null::varchar as month,
    null::varchar as severity,
    null::varchar as message
from {{ source('settings', 'sources') }}
where false
