{{ config(materialized='table') }}

with bills as (
    {{ union_of_families('reconciliation', ['bills', 'typed']) }}
)

select
    bills.* exclude (billing_month),
    bills.billing_month as period
from bills
inner join {{ source('settings', 'sources') }} as sources on bills.source = sources.source
where bills.billing_month >= sources.since_month
