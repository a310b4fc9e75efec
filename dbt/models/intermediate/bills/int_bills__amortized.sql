{{ config(materialized='ephemeral') }}

-- A lump has been amortized if lines that it paid for cost more than was billed for them. They are
-- known by the commitment's id, or failing that by the device and the kind of commitment.
with termed as (
    select
        *,
        list_transform(pricing, lambda part: lower(part['commitment'])) as ids,
        list_min(ids) as commitment_id,
        coalesce({{ bought_with_pricing() }} = 'savings-plan', false) as is_plan,
        -- A lump that the bill leaves at full cost is a commitment's only if it says so.
        not regexp_matches(charge, '(?i)capacity ?block|training ?plan')
        and (effective_cost = 0 or is_plan or regexp_matches(charge, '(?i)heavyusage|reserv'))
            as is_commitment
    from {{ ref('int_bills__identified') }}
),

carriers as (
    select
        source,
        attributes ->> 'provider' as provider,
        coalesce(device_model, instance_type) as device,
        is_plan,
        bought = 'reservation' as is_reserved,
        unnest(coalesce(ids, [null])) as id,
        usage_start_at
    from termed
    where
        role not in ('lump', 'other')
        and effective_cost > 0
        and (effective_cost > billed_cost or bought = 'savings-plan')
),

latest as (
    select
        * exclude (usage_start_at),
        max(usage_start_at) as last_at
    from carriers
    group by all
)

select
    * exclude (ids, commitment_id, is_plan, is_commitment),
    role = 'lump' and exists (
        select 1 from latest
        where
            latest.source = termed.source
            and latest.provider is not distinct from (termed.attributes ->> 'provider')
            and coalesce(
                -- Azure's purchase names an order, with which its reservations' ids begin.
                latest.id = termed.commitment_id
                or starts_with(latest.id, rtrim(termed.commitment_id, '/') || '/'),
                if(
                    coalesce(termed.device_model, termed.instance_type) is null,
                    termed.effective_cost = 0,
                    latest.device = coalesce(termed.device_model, termed.instance_type)
                )
                and latest.is_plan = termed.is_plan
                and if(
                    termed.is_commitment,
                    latest.last_at >= date_trunc('month', termed.usage_start_at),
                    latest.id is null and not latest.is_reserved
                    and latest.last_at >= termed.usage_start_at::date
                )
            )
    ) as is_amortized
from termed
