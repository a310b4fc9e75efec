{{ config(materialized='ephemeral') }}

with shared as (
    select
        better_standing as standing,
        list(distinct other_source order by other_source) as other_sources
    from {{ ref('int_schedulers__matches') }}
    where other_source is not null
    group by better_standing
)

select
    ranked.*,
    shared.other_sources
from {{ ref('int_schedulers__ranked') }} as ranked
left join shared on ranked.standing = shared.standing
where ranked.standing not in (
    select superseded.standing from {{ ref('int_schedulers__superseded') }} as superseded
)
