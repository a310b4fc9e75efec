{{ config(materialized='ephemeral') }}

with gcp_roles as (
    select
        *,
        {{ gcp_sku_role('charge') }} as sku_role
    from {{ ref('stg_focus__skus') }}
    where provider = 'gcp'
)

select
    * exclude (sku_role),
    case
        when sku_role is null and instance_type is null then 'other'
        when sku_role in ('money', 'host') or not is_usage then 'money'
        else 'used'
    end as role,
    if(sku_role = 'unknown', null, {{ gcp_sku_model('charge') }}) as device_model,
    if(sku_role in ('hours', 'money', 'host'), 1, null) as devices_per_unit,
    if(credits <> 0, 'cost is taken to be after promotional credits', null) as note
from gcp_roles
