{{ config(materialized='ephemeral') }}

with shared_charges as (
    select
        source as counting_source,
        usage_month,
        unnest(reaching_sources) as other_source
    from {{ ref('stg_gcp__charges') }}
    where len(reaching_sources) > 1
)

select
    other_source as source,
    usage_month as month,
    'repeated-lines' as code,
    'repeat' as severity,
    'its lines are counted once, under the source ' || min(counting_source) as message
from shared_charges
where other_source <> counting_source
group by other_source, usage_month
