select distinct
    source,
    code,
    message
from {{ ref('int_notices') }}
where severity = 'fault'
