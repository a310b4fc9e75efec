select
    source,
    period as month,
    line_class as class,
    currency,
    lines,
    cost
from {{ source('journal', 'classes') }}
order by all
