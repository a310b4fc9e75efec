-- Billers that restate a period store its totals; Google Cloud's grow, and are summed from batches.
select * from {{ source('evidence', 'bill_totals') }}
union all by name
{{ union_of_billers('totals', example='stg_gcp__totals') }}
