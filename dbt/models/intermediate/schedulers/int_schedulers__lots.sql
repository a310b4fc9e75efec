{{ config(materialized='ephemeral') }}

with entries as (
    select
        kind_key,
        regexp_extract(entry, '^[a-z]+') as resource,
        nullif(regexp_extract(entry, ':(.*)=', 1), '') as type_name,
        split_part(entry, '=', 2)::double as units
    from (
        select
            kind_key,
            unnest(string_split(gres, ',')) as entry
        from {{ ref('int_schedulers__kinds') }}
    ) as listed
),

-- The untyped entry is the total, which typed ones break down. Shares of a GPU that the job also
-- holds whole add nothing.
totals as (
    select
        kind_key,
        resource,
        coalesce(sum(units) filter (type_name is not null), 0) as typed_units,
        coalesce(max(units) filter (type_name is null), typed_units) as total_units
    from entries
    group by kind_key, resource
    qualify resource = min(resource) over (partition by kind_key)
)

select
    entries.kind_key,
    entries.resource,
    entries.type_name,
    case
        when entries.type_name is null then totals.total_units - totals.typed_units
        else entries.units * least(totals.total_units / totals.typed_units, 1)
    end as unit_count,
    nullif(regexp_replace(entries.type_name, '{{ mig_profile_pattern() }}.*', ''), '')
        as type_model
from entries
inner join totals on entries.kind_key = totals.kind_key and entries.resource = totals.resource
where unit_count > 0
