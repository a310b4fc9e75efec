{{ config(materialized='ephemeral') }}

select
    body ->> 'decision_id' as decision_id,
    unnest(body ->> '$.firings[*].trigger_name') as trigger_name,
    unnest(body ->> '$.firings[*].first') as first_period,
    unnest(body ->> '$.firings[*].last') as last_period
from {{ source('journal', 'records') }}
where type = 'review'
