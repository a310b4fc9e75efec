{{ config(materialized='ephemeral') }}

-- As with the charges, an hour counts by the one kind of export that tells most of it.
with tellings as (
    select
        source,
        period as usage_month,
        billing_month,
        currency,
        usage_start_at,
        (exported_at is null, not is_detailed) as telling,
        max(usage_end_at) as usage_end_at,
        sum(lines) as lines,
        sum(usage_lines) as usage_lines,
        sum(total) as total
    from {{ source('evidence', 'gcp_batches') }}
    group by all
)

select *
from tellings
qualify row_number() over (
    partition by source, usage_start_at, billing_month, currency
    order by abs(total) desc, lines desc, telling asc
) = 1
