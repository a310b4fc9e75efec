{{ config(materialized='table') }}

-- A file is known by its content, and also by its place, in case only one source has read its
-- newest version so far.
with named as (
    select
        totals.source,
        totals.billing_month,
        totals.usage_month,
        totals.files,
        totals.places
    from {{ source('evidence', 'bill_totals') }} as totals
    inner join {{ source('settings', 'sources') }} as sources on totals.source = sources.source
    where totals.usage_month between sources.since_month and sources.until_month
),

read as (
    select
        source,
        billing_month,
        usage_month,
        flatten(list(from_json(files, '["VARCHAR"]'))) as files,
        flatten(list(from_json(places, '["VARCHAR"]'))) as places
    from named
    where files is not null
    group by all
),

pairs as (
    select
        own.source,
        own.billing_month,
        own.usage_month,
        other.source as other_source,
        list_has_all(other.files, own.files) or list_has_all(other.places, own.places) as is_within,
        list_has_all(own.files, other.files) or list_has_all(own.places, other.places) as is_around
    from read as own
    inner join read as other
        on
            own.billing_month = other.billing_month
            and own.usage_month = other.usage_month
            and own.source <> other.source
    where list_has_any(own.files, other.files) or list_has_any(own.places, other.places)
)

select
    source,
    billing_month,
    usage_month,
    min(other_source) as other_source,
    bool_or(is_within) as is_whole
from pairs
where if(is_within = is_around, other_source < source, is_within)
group by all
