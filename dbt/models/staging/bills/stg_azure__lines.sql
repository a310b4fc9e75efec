with lines as (
    select
        lines.* replace (
            {{ azure_size('lines.instance_type', 'lines.meter', 'lines.description') }}
                as instance_type,
            lower(coalesce(lines.line_type, 'usage')) as line_type
        ),
        lower(coalesce(lines.line_type, 'usage')) = 'usage' as is_usage,
        coalesce(
            nullif(concat_ws(
                ' - ', lines.meter, if(lines.line_type not ilike 'usage', lines.description, null)
            ), ''),
            lines.description, lines.sku, lines.instance_type
        ) as charge,
        sources.options ->> 'unit_blocks' as unit_blocks,
        {{ bill_unit_block('lines.unit') }} as unit_block
    from {{ bill_lines_of('azure-cost') }}
),

read as (
    select
        *,
        {{ azure_role(
            'service', "starts_with(line_type, 'unused') or (is_usage and status = 'unused')"
        ) }} as role,
        -- A machine's meter counts hours, in whichever language its unit says so, or in none.
        coalesce(
            {{ bill_hours('quantity', 'unit') }},
            if(service ilike 'virtual machines' or unit is null, quantity, null)
        ) * if(unit_blocks = 'multiply', unit_block, 1) as hours
    from lines
),

checked as (
    select
        *,
        role in ('used', 'idle') and unit_block > 1 and unit_blocks is null as has_unread_blocks,
        role = 'used'
        and machine_quantity * if(unit_blocks = 'multiply', unit_block, 1) > 24.1
        and unit not ilike '%sec%' and unit not ilike '%min%' as has_overlong_day
    from read
)

select
    {{ bill_line_labels() }},
    -- Only an export of actual cost has a reservation's purchase, which it does not amortize.
    -- Without a frequency, nothing shows that it pays for just one month.
    if(
        role = 'money' and line_type = 'purchase' and coalesce(operation ilike 'one%time', true),
        'lump',
        role
    ) as role,
    line_type = 'purchase' as buys_hours,
    instance_type,
    null::varchar as device_model,
    null::decimal(38, 9) as devices_per_unit,
    null::varchar as node_class,
    hours::decimal(38, 12) as hours,
    currency,
    billed_cost,
    effective_cost,
    coalesce(credits, 0)::decimal(38, 12) as credits,
    lines,
    nullif(concat_ws(
        '; ',
        if(
            has_unread_blocks,
            'quantities in blocks of hours are read as hours; set `unit_blocks` to confirm',
            null
        ),
        if(
            has_overlong_day,
            'one machine shows more than 24 hours in a day; check `unit_blocks`',
            null
        ),
        if(credits <> 0, 'paid from sponsorship credits', null),
        if(
            role = 'used' and status = 'prepaid',
            'committed hours cost nothing in an export of actual cost',
            null
        )
    ), '') as note,
    if(has_unread_blocks or has_overlong_day, 'unit-blocks', null) as note_code
from checked
