-- The total is summed apart from the split, so a line that is lost or counted twice shows here.
select * from {{ ref('bill_reconciliation') }}
where abs(bill_total - accelerator_total - other_total) >= 0.005
