{{ config(materialized='ephemeral') }}

select
    lines.* replace (lower(lines.line_type) as line_type),
    lower(lines.line_type) = 'usage' as is_usage,
    coalesce(lines.status = 'unused', false) as is_unused,
    {{ is_unit_of_data("concat_ws(' ', lines.unit, lines.pricing_unit)") }} as is_data,
    (sources.options ->> 'cost') = 'billed' as is_billed_basis,
    -- An unused commitment has no consumed quantity, only a priced one.
    coalesce(
        {{ bill_hours('lines.quantity', 'lines.unit') }} * {{ bill_unit_block('lines.unit') }},
        {{ bill_hours('lines.pricing_quantity', 'lines.pricing_unit') }}
        * {{ bill_unit_block('lines.pricing_unit') }},
        if(lines.unit is null, {{ bill_hours('lines.quantity', 'lines.pricing_unit') }}, null),
        -- AWS and Azure count a machine in hours, and OCI a GPU, without always saying so.
        if(
            concat(lines.unit, lines.pricing_unit) = ''
            and lines.provider in ('aws', 'azure', 'oci'),
            coalesce(lines.quantity, lines.pricing_quantity), null
        )
    ) as hours
from {{ bill_lines_of('focus') }}
