{{ config(materialized='ephemeral') }}

-- The older SKUs name a generation of machine, and not its GPU.
with oci_models as (
    select
        *,
        regexp_extract(
            upper(charge), 'GPU (?:STANDARD )?- (A100 - V2|RTX PRO \d+|\w+)', 1
        ) as named_model,
        case named_model
            when 'A100 - V2' then 'A100 80GB'
            when 'A100' then 'A100 40GB'
            when 'E3' then 'A100 40GB'
            when 'V2' then 'V100'
            when 'X7' then 'P100'
            when 'H100T' then 'H100'
        end as renamed_model,
        named_model in (
            select known.device_model
            from {{ source('settings', 'accelerators') }} as known
            where known.provider = 'oci'
        ) as is_catalogued
    from {{ ref('stg_focus__skus') }}
    where provider = 'oci'
)

select
    * exclude (named_model, renamed_model, is_catalogued),
    case
        when not is_usage or regexp_matches(charge, '(?i)licen[sc]e|ai enterprise') then 'money'
        when status = 'gpu-service' and instance_type is null
            then if(is_data, 'other', 'unclear')
        else 'used'
    end as role,
    coalesce(renamed_model, if(is_catalogued, named_model, null)) as device_model,
    if(device_model is null, null, 1) as devices_per_unit
from oci_models
