with read as (
    select * from {{ ref('stg_focus__aws') }}
    union all by name
    select * from {{ ref('stg_focus__azure') }}
    union all by name
    select * from {{ ref('stg_focus__gcp') }}
    union all by name
    select * from {{ ref('stg_focus__oci') }}
    union all by name
    select * from {{ ref('stg_focus__vendors') }}
)

select
    {{ bill_line_labels() }},
    case
        when role = 'used' and is_unused then 'idle'
        when role = 'used' and hours is null and operation = 'correction' then 'money'
        when
            role = 'money' and line_type = 'purchase'
            and (
                effective_cost = 0 or coalesce(operation like 'one%time', charge ilike '%upfront%')
            )
            then 'lump'
        else role
    end as role,
    line_type = 'purchase' or is_host_fee as buys_hours,
    role = 'money' and effective_cost <> 0
    and usage_end_at > usage_start_at + interval 31 day as has_term,
    instance_type,
    device_model,
    devices_per_unit::decimal(38, 9) as devices_per_unit,
    null::varchar as node_class,
    if(role = 'money', hours, null)::decimal(38, 12) as fee_hours,
    if(is_usage, hours, 0)::decimal(38, 12) as hours,
    currency,
    billed_cost,
    effective_cost,
    coalesce(
        if(line_type = 'credit', -if(is_billed_basis, billed_cost, effective_cost), credits), 0
    )::decimal(38, 12) as credits,
    lines,
    note
from read
