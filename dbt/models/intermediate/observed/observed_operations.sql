{{ config(materialized='table') }}

with reported as (
    {{ union_of_families('operations', ['schedulers', 'telemetry']) }}
)

select
    reported.*,
    {{ month_of('reported.usage_date') }} as period
from reported
inner join {{ source('settings', 'sources') }} as sources on reported.source = sources.source
where {{ is_in_service('sources', month_of('reported.usage_date')) }}
