select
    lines.source,
    {{ month_of('lines.usage_start_at') }} as period,
    lines.line_class,
    coalesce(lines.currency, ledger.currency) as currency,
    sum(lines.lines) as lines,
    sum(lines.cost) as cost
from {{ ref('int_bills__lines') }} as lines
inner join {{ source('settings', 'sources') }} as sources on lines.source = sources.source
cross join {{ source('settings', 'ledger') }} as ledger
where not lines.is_repeat and {{ is_in_service('sources', month_of('lines.usage_start_at')) }}
group by all
