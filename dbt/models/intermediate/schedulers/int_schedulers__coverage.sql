select
    null::varchar as source,
    null::varchar as month,
    null::boolean as is_covered,
    null::boolean as has_queue_data,
    null::varchar as reason
from {{ source('settings', 'sources') }}
where false
