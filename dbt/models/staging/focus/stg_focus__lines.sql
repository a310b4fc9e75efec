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
        -- A purchase has been amortized if the usage that it covers has the effective cost.
        when
            role = 'lump' and effective_cost = 0
            and bool_or(is_usage and billed_cost = 0 and effective_cost > 0)
                over (partition by source, instance_type)
            then 'money'
        else role
    end as role,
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
