{{ config(materialized='ephemeral') }}

with oci_models as (
    select
        *,
        regexp_extract(upper(charge), 'GPU - (A100 - V2|\w+)', 1) as named_model,
        regexp_matches(charge, '(?i)licen[sc]e|ai enterprise') as is_licence,
        named_model in (
            select known.device_model
            from {{ source('settings', 'accelerators') }} as known
            where known.provider = 'oci'
        ) as is_catalogued
    from {{ ref('stg_focus__skus') }}
    where provider = 'oci'
)

select
    * exclude (named_model, is_licence, is_catalogued) replace (
        -- OCI prices by the GPU-hour, and does not always repeat that in the consumed unit.
        coalesce(hours, if(concat(unit, pricing_unit) = '', quantity, null)) as hours
    ),
    if(is_usage and not is_licence, 'used', 'money') as role,
    case
        when named_model = 'A100 - V2' then 'A100 80GB'
        when named_model = 'A100' then 'A100 40GB'
        when is_catalogued then named_model
    end as device_model,
    if(device_model is null, null, 1) as devices_per_unit
from oci_models
