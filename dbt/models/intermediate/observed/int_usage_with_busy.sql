select * from {{ ref('int_usage_attributed') }}
