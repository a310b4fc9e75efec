{{ config(materialized='ephemeral') }}

with accelerators as (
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
    where contains(name, '.') and device_count > 0
)

select * from names
qualify row_number() over (
    partition by name order by is_declared desc, device_count desc, device_model asc
) = 1
