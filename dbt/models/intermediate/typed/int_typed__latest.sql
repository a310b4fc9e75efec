with versions as (
    select
        source,
        rental,
        started_at,
        is_other,
        file,
        bool_or(is_running) as is_running,
        max(ended_at) as ended_at,
        sum(coalesce(wall_hours, busy_hours)) as hours,
        sum(spend) as spend
    from {{ ref('stg_sheet__rows') }}
    where rental is not null
    group by all
),

-- A rental only grows, so the file that has most of it is the latest, whatever it is called.
outgrown as (
    select * from versions
    qualify row_number() over (
        partition by source, rental, started_at, is_other
        order by is_running asc nulls first, ended_at desc, hours desc, spend desc, file asc
    ) > 1
)

select listed.*
from {{ ref('stg_sheet__rows') }} as listed
anti join outgrown
    on
        listed.source = outgrown.source
        and listed.rental = outgrown.rental
        and listed.started_at = outgrown.started_at
        and listed.is_other is not distinct from outgrown.is_other
        and listed.file = outgrown.file
