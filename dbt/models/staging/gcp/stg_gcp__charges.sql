{{ config(materialized='table') }}

{% set charge = 'payer, usage_start_at, billing_month, currency, sku, project, is_negative' %}

with charges as (
    select
        charges.*,
        -- An extract may leave the account out. A project belongs to one, and so stands for it.
        coalesce(
            charges.account,
            min(charges.account) over (partition by charges.source),
            min(charges.project) over (partition by charges.source),
            charges.source
        ) as payer,
        charges.period between sources.since_month and sources.until_month as is_owed,
        list_sum(list_transform(charges.parts, lambda part: abs(part['cost']))) as cost_size
    from {{ source('evidence', 'gcp_charges') }} as charges
    inner join {{ source('settings', 'sources') }} as sources on charges.source = sources.source
),

-- Two sources may reach the same batch, say one in BigQuery and one in its extracts.
batches as (
    select
        *,
        (exported_at is null, not is_detailed) as telling,
        count(*) over same_batch > 1 as is_shared,
        list(distinct source) over (partition by {{ charge }}, is_owed) as reaching_sources
    from charges
    window same_batch as (partition by {{ charge }}, is_owed, exported_at, is_detailed)
    qualify row_number() over (same_batch order by lines desc, source asc) = 1
),

-- The standard and the detailed export tell of the same usage in batches of their own, and an
-- extract without export times cannot be matched to either. Where several of these tell of one
-- charge, the one that tells most counts, so that changing over doubles nothing.
tellings as (
    select
        *,
        sum(cost_size) over (partition by {{ charge }}, is_owed, telling) as telling_size
    from batches
),

counted as (
    select
        *,
        min(telling_size) over same_charge < telling_size - 0.01 as is_disputed
    from tellings
    window same_charge as (partition by {{ charge }}, is_owed)
    qualify rank() over (same_charge order by telling_size desc, telling asc) = 1
)

select
    source,
    period as usage_month,
    billing_month,
    usage_start_at,
    currency,
    sku,
    account,
    project,
    is_detailed,
    is_shared,
    reaching_sources,
    is_disputed,
    false as is_download,
    unnest(parts, recursive := true)  -- noqa: AL03
from counted
union all by name
select * from {{ ref('stg_gcp__downloads') }}
