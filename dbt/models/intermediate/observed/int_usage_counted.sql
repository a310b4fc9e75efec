{{ config(materialized='ephemeral') }}

with reported as (
    {{ union_of_families('usage', ['bills', 'schedulers', 'telemetry', 'typed']) }}
)

-- The bill already has the hours of a source that it pays for. An observer's rows are labelled like
-- any others, so that int_usage_with_busy can match their projects before it drops them.
select
    reported.* replace (
        coalesce(reported.ownership, sources.ownership) as ownership,
        coalesce(
            nullif(trim({{ attribute_of('reported.attributes', 'sources.project_from') }}), ''),
            nullif(reported.project, ''),
            'unassigned'
        ) as project
    ),
    sources.family = 'typed' as is_typed
from reported
inner join {{ source('settings', 'sources') }} as sources on reported.source = sources.source
where
    (sources.billed_by is null or sources.observes is not null)
    and {{ is_in_service('sources', month_of('reported.usage_date')) }}
