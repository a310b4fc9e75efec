{{ config(materialized='table') }}

with staged as (
    {{ union_of_billers('lines', example='stg_aws__lines') }}
)

select
    staged.* exclude (devices_per_unit, device_model, node_class, role),
    case
        when coalesce(by_charge.device_count, by_type.device_count, staged.devices_per_unit) = 0
            then 'other'
        -- Declaring the charge itself says that its quantity is device time.
        when staged.role = 'unclear' and by_charge.name is not null then 'used'
        else staged.role
    end as role,
    coalesce(
        by_charge.device_model, by_type.device_model, staged.device_model,
        by_family.device_model
    ) as device_model,
    coalesce(
        by_charge.device_count, by_type.device_count, staged.devices_per_unit,
        by_family.device_count
    ) as devices_per_unit,
    coalesce(staged.node_class, case
        when coalesce(by_type.device_count, by_family.device_count) > 1 then 'multi-GPU node'
        when by_type.device_count <= 1 and staged.devices_per_unit is null
            then 'single-GPU node'
        else 'GPU node'
    end) as node_class
from staged
left join {{ ref('int_bills__catalogue') }} as by_type
    on
        {{ catalogue_key('staged.instance_type') }} = by_type.name
        and (by_type.is_declared or staged.devices_per_unit is null)
left join {{ ref('int_bills__catalogue') }} as by_charge
    on
        {{ catalogue_key('staged.charge') }} = by_charge.name
        and by_charge.is_declared and (by_type.name is null or staged.role = 'unclear')
left join {{ ref('int_bills__catalogue') }} as by_family
    on staged.role in ('money', 'lump') and staged.instance_type || '.*' = by_family.name
