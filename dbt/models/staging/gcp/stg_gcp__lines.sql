with charges as (
    select * from {{ ref('stg_gcp__charges') }}
),

meanings as (
    select
        sku,
        {{ gcp_sku_role('sku') }} as sku_role,
        {{ gcp_sku_model('sku') }} as sku_model
    from (select distinct sku from charges) as skus
),

-- The longest name is the most specific.
declared as (
    select
        meanings.sku,
        accelerators.device_model,
        accelerators.device_count
    from meanings
    inner join {{ source('settings', 'accelerators') }} as accelerators
        on
            accelerators.is_declared
            and {{ gcp_sku_is_declared_by('meanings.sku', 'accelerators.instance_type') }}
    qualify row_number() over (
        partition by meanings.sku
        order by
            length(accelerators.instance_type) desc,
            accelerators.device_model asc,
            accelerators.device_count asc
    ) = 1
),

machines as (
    select
        lower(instance_type) as machine_type,
        arg_max(device_count, (is_declared, device_count)) as device_count
    from {{ source('settings', 'accelerators') }}
    where provider = 'gcp' or is_declared
    group by all
),

measured as (
    select
        charges.*,
        charges.credits is null as lacks_credits,
        machines.device_count as machine_devices,
        declared.device_count as declared_devices,
        coalesce(declared.device_model, meanings.sku_model) as model,
        -- A correction changes the usage amount but may leave the one in pricing units alone.
        coalesce(
            {{ gcp_hours('charges.usage_amount', 'charges.usage_unit') }},
            {{ gcp_hours('charges.pricing_amount', 'charges.pricing_unit') }}
        ) as hours,
        case
            when meanings.sku_role in ('money', 'host') then meanings.sku_role
            when charges.is_plain_host then 'host'
            when declared.sku is not null then 'hours'
            else coalesce(
                meanings.sku_role,
                {{ gcp_machine_role('charges.sku', 'charges.machine_type', 'hours') }},
                if(
                    {{ names_a_device("charges.attributes ->> 'service'") }}
                    and not {{ is_unit_of_data('charges.usage_unit') }},
                    'unclear', null
                )
            )
        end as sku_role
    from charges
    inner join meanings on charges.sku = meanings.sku
    left join declared on charges.sku = declared.sku
    left join machines on lower(charges.machine_type) = machines.machine_type
),

classified as (
    select
        *,
        case
            when sku_role is null or cost_type = 'tax' then 'other'
            when cost_type = 'rounding_error' then 'money'
            when cost_type = 'adjustment' and coalesce(hours, 0) = 0 then 'money'
            when sku_role in ('money', 'host') then if(is_unused, 'idle', 'money')
            when sku_role = 'unclear' or (sku_role = 'hours' and hours is null) then 'unclear'
            else if(is_unused, 'idle', 'used')
        end as role
    from measured
)

select
    source,
    billing_month,
    usage_start_at,
    usage_end_at,
    project,
    json_merge_patch(attributes, json_object(
        'provider', 'gcp', 'account', account, 'instance_type', machine_type, 'charge', sku
    ))::varchar as attributes,
    sku as charge,
    coalesce(
        {{ bought_as_charged('sku') }}, if(has_spend_commitment, 'spend-commitment', 'on-demand')
    ) as bought,
    -- Commitments come as credits, so the cost before them is the price on demand.
    cost::decimal(38, 12) as list_cost,
    if(sku_role = 'money', hours, null)::decimal(38, 12) as fee_hours,
    role,
    -- The quantity is per device already, so the machine type must not be looked up to multiply it.
    null::varchar as instance_type,
    if(sku_role = 'unknown' and role <> 'money', null, model) as device_model,
    case
        when sku_role = 'hours' then coalesce(declared_devices, 1)
        when sku_role <> 'unknown' or role = 'money' then 1
    end::decimal(38, 9) as devices_per_unit,
    case
        when machine_devices > 1 then 'multi-GPU node'
        when machine_devices > 0 then 'single-GPU node'
    end as node_class,
    if(sku_role in ('money', 'host'), 0, hours)::decimal(38, 12) as hours,
    currency,
    -- Commitments are billed by the hour, so cash and amortized cost are the same.
    (cost + coalesce(credits, 0))::decimal(38, 12) as billed_cost,
    (cost + coalesce(credits, 0))::decimal(38, 12) as effective_cost,
    (-promotions)::decimal(38, 12) as credits,
    lines,
    case
        when is_disputed then 'extracts-differ'
        when is_shared then 'shared-batch'
        when lacks_credits then 'no-credits-column'
    end as note_code,
    case
        when is_disputed
            then 'two kinds of extract differ, and the larger counts; `restate` from one of them'
        when is_shared then 'counted once, though the `path` or `table` of two sources has it'
        when download_note is not null then download_note
        when lacks_credits then 'before credits: the extract has no `credits` column'
        when has_spend_commitment then 'without the fee of the spend commitment that covers it'
        when
            role = 'used' and not is_detailed and {{ gcp_has_plain_host('sku', 'model') }}
            then 'without the host machine, which only the detailed export shows'
    end as note
from classified
