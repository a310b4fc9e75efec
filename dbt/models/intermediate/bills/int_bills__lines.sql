{{ config(materialized='table') }}

with staged as (
    {{ union_of_billers('lines', example='stg_aws__lines') }}
),

accelerators as (
    select
        {{ catalogue_key('instance_type') }} as name,
        if(
            device_model = 'A100' and memory_gb is not null,
            'A100 ' || memory_gb::integer || 'GB',
            device_model
        ) as device_model,
        device_count,
        is_declared
    from {{ source('settings', 'accelerators') }}
),

-- A dedicated host is billed by its family, such as `p3`, and carries money only.
names as (
    select * from accelerators
    union all
    select * replace (split_part(name, '.', 1) || '.*' as name) from accelerators
    where contains(name, '.')
),

catalogue as (
    select * from names
    qualify row_number() over (
        partition by name order by is_declared desc, device_count desc, device_model asc
    ) = 1
),

identified as (
    select
        staged.* exclude (devices_per_unit, device_model, node_class),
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
    left join catalogue as by_type
        on
            {{ catalogue_key('staged.instance_type') }} = by_type.name
            and (by_type.is_declared or staged.devices_per_unit is null)
    left join catalogue as by_charge
        on
            {{ catalogue_key('staged.charge') }} = by_charge.name
            and by_charge.is_declared and by_type.name is null
    left join catalogue as by_family
        on staged.role = 'money' and staged.instance_type || '.*' = by_family.name
),

costed as (
    select
        identified.*,
        (sources.options ->> 'cost') = 'billed' as is_billed_basis,
        if(
            is_billed_basis or (identified.role = 'lump' and identified.effective_cost = 0),
            identified.billed_cost,
            identified.effective_cost
        ) as cost,
        repeats.source is not null as is_repeat
    from identified
    inner join {{ source('settings', 'sources') }} as sources
        on identified.source = sources.source
    left join {{ ref('int_bills__repeats') }} as repeats
        on
            identified.source = repeats.source
            and identified.billing_month = repeats.billing_month
            and strftime(identified.usage_start_at, '%Y-%m') = repeats.usage_month
),

-- A lump pays for the first matching dates that had not ended when it was charged, so an old
-- entry never swallows a new purchase. Only a refund may come after its dates.
matched as (
    select
        costed.*,
        (
            select
                arg_min(prepaid.prepaid_number, (
                    prepaid.charged_on is null,
                    prepaid.to_date < costed.usage_start_at::date,
                    abs(prepaid.to_date - costed.usage_start_at::date),
                    prepaid.prepaid_number
                ))
            from {{ source('settings', 'prepaid') }} as prepaid
            where
                costed.role in ('lump', 'money')
                and prepaid.source = costed.source
                and lower(costed.charge) glob lower(prepaid.pattern)
                and coalesce(
                    prepaid.charged_on = costed.usage_start_at::date,
                    prepaid.to_date >= costed.usage_start_at::date or costed.cost < 0
                )
        ) as prepaid_number
    from costed
)

select
    matched.* exclude (role, hours, is_billed_basis),
    case
        when matched.prepaid_number is not null then 'money'
        -- Cash is counted on the day that it is charged.
        when matched.role = 'lump' and (matched.is_billed_basis or matched.cost = 0) then 'money'
        else matched.role
    end as role,
    if(
        matched.role in ('used', 'idle'), matched.hours * matched.devices_per_unit, 0
    )::decimal(38, 12) as device_hours,
    matched.devices_per_unit is null
    and matched.role <> 'other'
    and (matched.role in ('used', 'idle') or matched.instance_type is not null) as is_unknown,
    coalesce(prepaid.from_date::timestamp, matched.usage_start_at) as spread_from_at,
    coalesce((prepaid.to_date + 1)::timestamp, matched.usage_end_at) as spread_to_at
from matched
left join {{ source('settings', 'prepaid') }} as prepaid
    on matched.prepaid_number = prepaid.prepaid_number
