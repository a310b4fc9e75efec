with lines as (
    select
        lines.* replace (lower(lines.line_type) as line_type),
        lower(lines.line_type) = 'usage' as is_usage,
        coalesce(lines.status = 'unused', false) as is_unused,
        (sources.options ->> 'cost') = 'billed' as is_billed_basis,
        -- An unused commitment has no consumed quantity, only a priced one.
        coalesce(
            {{ bill_hours('lines.quantity', 'lines.unit') }} * {{ bill_unit_block('lines.unit') }},
            {{ bill_hours('lines.pricing_quantity', 'lines.pricing_unit') }}
            * {{ bill_unit_block('lines.pricing_unit') }}
        ) as hours
    from {{ bill_lines_of('focus') }}
),

-- FOCUS 1.0 may have no usage type, so one is made from the description.
aws_usage_types as (
    select
        *,
        coalesce(
            {{ aws_instance_type("':' || instance_type") }},
            nullif(regexp_extract(
                lower(description), '(?:^|[ :|]|ml\.)([a-z][a-z0-9-]*\.(?:\d*x?large|metal))', 1
            ), ''),
            nullif(regexp_extract(lower(description), '(\S+) dedicated host', 1), '')
        ) as described_type,
        case
            when regexp_matches(meter, ':|ml\.|GPU') then meter
            when description ilike '%capacity block%' and not is_usage
                then 'CapacityBlockFee:' || described_type
            when description ilike '%unused reservation%' then 'UnusedBox:' || described_type
            when description ilike '%per reservation %' then 'Reservation:' || described_type
            when description ilike '%per dedicated reservation %'
                then 'DedicatedRes:' || described_type
            when description ilike '%marketplace%' or description ilike '%software usage%'
                then 'SoftwareUsage:' || described_type
            when regexp_matches(description, '(?i)ebs.optimi|mbps')
                then 'EBSOptimized:' || described_type
            when description ilike '%dedicated host%' and not contains(described_type, '.')
                then 'HostUsage:' || described_type
            when
                regexp_matches(description, '(?i)instance.hour|instance applied|ml\.')
                or (meter is null and regexp_matches(description, '(?i)\b(on.?demand|spot)\b'))
                then 'BoxUsage:' || described_type
            else concat_ws(':', coalesce(meter, 'Other'), described_type)
        end as usage_type
    from lines
    where provider = 'aws'
),

aws as (
    select
        * exclude (described_type, usage_type) replace (
            {{ aws_instance_type('usage_type') }} as instance_type
        ),
        case
            when usage_type = meter then meter
            when starts_with(usage_type, 'CapacityBlockFee') then description || ' - ' || usage_type
            else coalesce(description, meter)
        end as charge,
        case
            when is_unused and is_usage and regexp_matches(usage_type, '(Other|HeavyUsage):')
                then 'idle'
            else {{ aws_role('usage_type', 'service', 'is_usage') }}
        end as role,
        if(
            usage_type is distinct from meter and instance_type is null
            and description ilike '%reserved instance applied%',
            'the size is the reservation''s, which may differ from the one that ran', null
        ) as note
    from aws_usage_types
),

azure_sizes as (
    select
        * replace (
            {{ azure_size('instance_type', 'coalesce(meter, description)', 'description') }}
                as instance_type
        ),
        -- Without Azure's own columns, the service may be the one that started the machine.
        case
            when concat(service, description) ilike '%virtual machines licen%'
                then 'Virtual Machines Licenses'
            when description ilike 'virtual machines %' then 'Virtual Machines'
            when instance_type is not null and service ilike 'virtual machines' then service
            when
                meter is null and hours is not null
                and regexp_matches(
                    coalesce(service, 'virtual machine'),
                    '(?i)virtual machine|machine learning|kubernetes|batch'
                )
                and not regexp_matches(concat(description), '(?i)licen[sc]e|surcharge|windows|sql')
                and (instance_type is not null or regexp_matches(description, '(?i)^n[a-z]+\d'))
                then 'Virtual Machines'
            when meter is null and description is not null and not is_unused then 'Other'
            when regexp_matches(meter, '(?i)^n(c|cc|d|v|g)\d') or is_unused then 'Virtual Machines'
            else service
        end as category
    from lines
    where provider = 'azure'
),

azure as (
    select
        * exclude (category),
        coalesce(description, meter) as charge,
        {{ azure_role(
            'instance_type', 'category', 'meter', 'is_usage', 'is_unused and is_usage',
            is_declared_accelerator('instance_type')
        ) }} as role
    from azure_sizes
),

-- The rest bill by SKU, where a machine type says nothing about the quantity.
skus as (
    select
        lines.* exclude (instance_type),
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
    from lines
    where coalesce(lines.provider, '') not in ('aws', 'azure')
),

gcp_roles as (
    select
        *,
        {{ gcp_sku_role('charge') }} as sku_role
    from skus
    where provider = 'gcp'
),

gcp as (
    select
        * exclude (sku_role),
        case
            when sku_role is null and instance_type is null then 'other'
            when sku_role in ('money', 'host') or not is_usage then 'money'
            else 'used'
        end as role,
        if(sku_role = 'unknown', null, {{ gcp_sku_model('charge') }}) as device_model,
        if(sku_role in ('hours', 'money', 'host'), 1, null) as devices_per_unit,
        if(credits <> 0, 'cost is taken to be after promotional credits', null) as note
    from gcp_roles
),

oci_models as (
    select
        *,
        regexp_extract(upper(charge), 'GPU - (A100 - V2|\w+)', 1) as named_model,
        regexp_matches(charge, '(?i)licen[sc]e|ai enterprise') as is_licence,
        named_model in (
            select known.device_model
            from {{ source('settings', 'accelerators') }} as known
            where known.provider = 'oci'
        ) as is_catalogued
    from skus
    where provider = 'oci'
),

oci as (
    select
        * exclude (named_model, is_licence, is_catalogued) replace (
            -- OCI prices by the GPU-hour, and does not always repeat that in the consumed unit.
            coalesce(hours, if(concat(unit, pricing_unit) = '', quantity, null)) as hours
        ),
        if(is_usage and not is_licence, 'used', 'money') as role,
        case
            when named_model = 'A100 - V2' then 'A100 80GB'
            when named_model = 'A100' then 'A100 40GB'
            when is_catalogued then named_model
        end as device_model,
        if(device_model is null, null, 1) as devices_per_unit
    from oci_models
),

vendors as (
    select
        *,
        -- A declared platform's name also heads the SKUs for its processors and memory.
        case
            when not is_usage then 'money'
            when regexp_matches(charge, '(?i)licen[sc]e') then 'money'
            when
                regexp_matches(charge, '(?i)\b(v?cpu|ram|memory|storage|disk)\W*$')
                and not regexp_matches(concat(unit, pricing_unit), '(?i)gpu|instance')
                then 'money'
            else 'used'
        end as role
    from skus
    where coalesce(provider, '') not in ('gcp', 'oci')
),

read as (
    select * from aws
    union all by name
    select * from azure
    union all by name
    select * from gcp
    union all by name
    select * from oci
    union all by name
    select * from vendors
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
