{{ config(materialized='ephemeral') }}

-- FOCUS 1.0 may have no usage type, so one is made from the description.
with aws_usage_types as (
    select
        *,
        coalesce(
            {{ aws_instance_type("':' || instance_type") }},
            nullif(regexp_extract(
                lower(description), '(?:^|[ :|]|ml\.)([a-z][a-z0-9-]*\.(?:\d*x?large|metal))', 1
            ), ''),
            {{ aws_described_type('description') }},
            nullif(regexp_extract(lower(description), '(\S+) dedicated host', 1), '')
        ) as described_type,
        case
            when regexp_matches(meter, '(?i):|ml\.|gpu|graphics') then meter
            when description ilike '%capacity block%' and not is_usage
                then 'CapacityBlockFee:' || described_type
            when description ilike '%training plan%' and not is_usage
                then 'TrainingPlanUpfrontFee:' || described_type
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
    from {{ ref('stg_focus__charges') }}
    where provider = 'aws'
),

aws_typed as (
    select
        * replace (
            coalesce({{ aws_instance_type('usage_type') }}, described_type) as instance_type
        ),
        instance_type as stated_type
    from aws_usage_types
)

select
    * exclude (described_type, usage_type, stated_type),
    {{ aws_says('usage_type', 'hostusage|heavyusage') }} as is_host_fee,
    case
        when usage_type = meter then meter
        when starts_with(usage_type, 'CapacityBlockFee') then description || ' - ' || usage_type
        else coalesce(description, meter)
    end as charge,
    case
        when is_unused and is_usage and regexp_matches(usage_type, '(Other|HeavyUsage):')
            then 'idle'
        else {{ aws_role('usage_type') }}
    end as role,
    if(
        usage_type is distinct from meter and stated_type is null
        and description ilike '%reserved instance applied%',
        'the size is the reservation''s, which may differ from the one that ran', null
    ) as note
from aws_typed
