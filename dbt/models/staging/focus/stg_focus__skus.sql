{{ config(materialized='ephemeral') }}

-- The rest bill by SKU, where a machine type says nothing about the quantity.
select
    lines.* exclude (instance_type),
    lines.instance_type as machine_type,
    coalesce(lines.description, lines.meter, lines.sku, lines.instance_type) as charge,
    (
        select
            first(
                declared.instance_type
                order by length(declared.instance_type) desc, declared.instance_type asc
            )
        from {{ source('settings', 'accelerators') }} as declared
        where declared.is_declared and {{ gcp_sku_is_declared_by(
            "concat_ws(' | ', lines.description, lines.meter, lines.sku, "
            ~ "if(lines.provider in ('gcp', 'oci'), null, lines.instance_type))",
            'declared.instance_type'
        ) }}
    ) as instance_type
from {{ ref('stg_focus__charges') }} as lines
where coalesce(lines.provider, '') not in ('aws', 'azure')
