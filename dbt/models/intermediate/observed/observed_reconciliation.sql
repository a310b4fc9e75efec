{{ config(materialized='table') }}

select
    bills.* exclude (billing_month),
    bills.billing_month as period
from {{ ref('int_bills__reconciliation') }} as bills
inner join {{ source('settings', 'sources') }} as sources on bills.source = sources.source
where bills.billing_month >= sources.since_month
