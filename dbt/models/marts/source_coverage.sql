with posted as (
    select
        body ->> 'source' as source,
        body ->> 'month' as month,
        (body ->> 'is_covered')::boolean as is_covered,
        (body ->> 'queued_hours')::decimal(38, 9) as queued_hours,
        body ->> 'notes' as notes
    from {{ source('journal', 'records') }}
    where type = 'coverage'
    qualify row_number() over (partition by source, month order by position desc) = 1
)

select
    months.month,
    sources.source,
    sources.kind,
    sources.family != 'typed' as is_collected,
    sources.family = 'scheduler' or sources.kind = 'kubernetes' as has_queue,
    coalesce(posted.is_covered, false) as is_covered,
    posted.queued_hours,
    posted.notes
from {{ ref('int_months') }} as months
inner join {{ source('settings', 'sources') }} as sources
    on {{ is_in_service('sources', 'months.month') }}
left join posted on months.month = posted.month and sources.source = posted.source
order by months.month, sources.source
