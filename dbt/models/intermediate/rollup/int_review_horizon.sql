{{ config(materialized='ephemeral') }}

select
    today,
    least(today, last_day({{ first_day_of('through_month') }})) as last_seen
from {{ source('settings', 'ledger') }}
