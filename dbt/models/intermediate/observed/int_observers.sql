{{ config(materialized='ephemeral') }}

select
    observers.source,
    coalesce(observed.billed_by, observed.source) as carrier,
    observers.since_month,
    observers.until_month
from {{ source('settings', 'sources') }} as observers
inner join {{ source('settings', 'sources') }} as observed on observers.observes = observed.source
