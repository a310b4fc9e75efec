with lines as (
    select
        lines.* replace (
            coalesce(
                {{ aws_instance_type('lines.meter') }},
                {{ aws_instance_type("':' || lines.instance_type") }},
                {{ aws_described_type('lines.description') }}
            ) as instance_type,
            lower(lines.line_type) as line_type
        ),
        -- The usage type of the oldest regions and of some credits leaves the instance out.
        if(
            lines.meter is null or ends_with(lines.meter, 'Usage'),
            concat_ws(
                ':', coalesce(lines.meter, lines.line_type),
                coalesce(lines.instance_type, {{ aws_described_type('lines.description') }})
            ),
            lines.meter
        ) as charge,
        lower(lines.line_type) in (
            'usage', 'discountedusage', 'savingsplancoveredusage'
        ) as is_usage
    from {{ bill_lines_of('aws-cur') }}
),

read as (
    select
        *,
        {{ aws_role('charge') }} as role,
        if(is_usage, {{ bill_hours('quantity', "coalesce(unit, 'Hrs')") }}, 0) as hours,
        -- A reservation's fee is for its used and its unused hours together.
        coalesce(
            line_type = 'rifee' and (unused_quantity > 0 or effective_cost > 0), false
        ) as has_idle_share,
        (
            billed_cost * least(unused_quantity / nullif(quantity, 0), 1)
        )::decimal(38, 12) as idle_billed_cost
    from lines
),

shares as (
    select * from read
    where not has_idle_share
    union all
    select
        * replace (
            'idle' as role,
            unused_quantity as hours,
            coalesce(idle_billed_cost, billed_cost) as billed_cost
        )
    from read
    where has_idle_share
    union all
    select
        * replace (
            coalesce(billed_cost - idle_billed_cost, 0) as billed_cost,
            0 as effective_cost,
            0 as lines
        )
    from read
    where has_idle_share
)

select
    {{ bill_line_labels('on-demand') }},
    role,
    {{ aws_says('charge', 'hostusage|heavyusage') }} as buys_hours,
    -- A plan's lines are billed at the on-demand price, and negated apart.
    if(line_type = 'savingsplancoveredusage', billed_cost, null) as list_cost,
    instance_type,
    null::varchar as device_model,
    null::decimal(38, 9) as devices_per_unit,
    null::varchar as node_class,
    hours::decimal(38, 12) as hours,
    currency,
    coalesce(billed_cost, 0)::decimal(38, 12) as billed_cost,
    coalesce(effective_cost, 0)::decimal(38, 12) as effective_cost,
    coalesce(if(line_type = 'credit', -effective_cost, 0), 0)::decimal(38, 12) as credits,
    lines,
    null::varchar as note,
    null::varchar as note_code
from shares
