{{ config(materialized='ephemeral') }}

select * from {{ ref('int_usage_numbered') }}
where
    wall_hours > 0
    and busy_hours is null
    and source in (select observers.carrier from {{ ref('int_observers') }} as observers)
