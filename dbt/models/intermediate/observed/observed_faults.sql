select distinct
    source,
    message
from {{ ref('int_notices') }}
where severity = 'fault'
