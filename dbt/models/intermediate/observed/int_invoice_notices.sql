{{ config(materialized='ephemeral') }}

with balances as (
    select
        attested.source,
        attested.month,
        attested.invoice_total,
        sum(bills.billed_total) as billed_total
    from {{ source('settings', 'attestations') }} as attested
    left join {{ ref('int_bills__reconciliation') }} as bills
        on attested.source = bills.source and attested.month = bills.billing_month
    where attested.invoice_total is not null
    group by all
)

select
    source,
    month,
    'invoice-differs' as code,
    'unresolved' as severity,
    format(
        'the invoice is for {:,.2f}, but the bill comes to {:,.2f}'
        || if(billed_total > invoice_total, ', so the figures may be too high', '')
        || '; fetch the whole bill again, or attest the month with the right total',
        invoice_total::double,
        coalesce(billed_total, 0)::double
    ) as message,
    'the bill does not come to the total of its invoice' as portable_message
from balances
-- An invoice is rounded to cents, and a bill's lines are not.
where abs(invoice_total - coalesce(billed_total, 0)) > 0.01
