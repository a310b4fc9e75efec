{{ config(materialized='ephemeral') }}

select
    lines.*,
    strftime(lines.usage_start_at, '%Y-%m') as month,
    coalesce(lines.currency, ledger.currency) as billed_in,
    (sources.since_month || '-01')::date as since_date,
    sources.until_month
from {{ ref('int_bills__lines') }} as lines
inner join {{ source('settings', 'sources') }} as sources on lines.source = sources.source
cross join {{ source('settings', 'ledger') }} as ledger
where lines.role <> 'other' and not lines.is_repeat
