{{ config(materialized='ephemeral') }}

select
    usage.*,
    {{ telemetry_model_family('usage.device_model') }} as family,
    row_number() over (
        order by
            usage.source, usage.usage_date, usage.project, usage.ownership, usage.node_class,
            usage.device_model, usage.purpose, usage.wall_hours, usage.spend, usage.notes
    ) as row_id
from {{ ref('int_usage_attributed') }} as usage
anti join {{ ref('int_observers') }} as observers on usage.source = observers.source
