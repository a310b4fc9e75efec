{{ config(materialized='ephemeral') }}

select
    *,
    -- A declared platform's name also heads the SKUs for its processors and memory.
    case
        -- Only the service's name suggests a GPU, and it may sell storage too.
        when status = 'gpu-service' and instance_type is null and is_data then 'other'
        when status = 'gpu-service' and instance_type is null and is_usage then 'unclear'
        when not is_usage then 'money'
        when regexp_matches(charge, '(?i)licen[sc]e') then 'money'
        when
            regexp_matches(charge, '(?i)\b(v?cpu|ram|memory|storage|disk)\W*$')
            and not regexp_matches(concat(unit, pricing_unit), '(?i)gpu|instance')
            then 'money'
        else 'used'
    end as role
from {{ ref('stg_focus__skus') }}
where coalesce(provider, '') not in ('gcp', 'oci')
