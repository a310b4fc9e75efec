{{ config(materialized='ephemeral') }}

with gcp_roles as (
    select
        *,
        coalesce(
            {{ gcp_sku_role('charge') }},
            {{ gcp_machine_role('charge', 'machine_type', 'hours') }},
            if(status in ('has-gpus', 'gpu-service') and not is_data, 'unclear', null),
            if({{ gcp_sku_role('meter') }} is null, null, 'unclear')
        ) as sku_role
    from {{ ref('stg_focus__skus') }}
    where provider = 'gcp'
)

select
    * exclude (sku_role),
    case
        when sku_role is null and instance_type is null then 'other'
        when sku_role in ('money', 'host') or not is_usage then 'money'
        when sku_role = 'unclear' and instance_type is null then 'unclear'
        else 'used'
    end as role,
    if(sku_role = 'unknown', null, {{ gcp_sku_model('charge') }}) as device_model,
    if(sku_role in ('hours', 'money', 'host'), 1, null) as devices_per_unit,
    nullif(concat_ws(
        '; ',
        if(credits <> 0, 'cost is taken to be after promotional credits', null),
        if(
            role = 'used' and {{ gcp_has_plain_host('charge', 'device_model') }},
            'without the host machine, which only the detailed export of `gcp-billing` shows', null
        )
    ), '') as note
from gcp_roles
