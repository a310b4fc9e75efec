{{ config(materialized='table') }}

with reported as (
    select * from {{ ref('int_schedulers__operations') }}
    union all by name
    select * from {{ ref('int_telemetry__operations') }}
)

select
    reported.*,
    {{ month_of('reported.usage_date') }} as period
from reported
inner join {{ source('settings', 'sources') }} as sources on reported.source = sources.source
where {{ is_in_service('sources', month_of('reported.usage_date')) }}
