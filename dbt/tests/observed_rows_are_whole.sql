select * from {{ ref('observed_rows') }}
where
    usage_date is null
    or project is null
    or node_class is null
    or purpose is null
    or coalesce(ownership, '') not in ('owned', 'rented')
    or (ownership = 'owned' and spend != 0)
