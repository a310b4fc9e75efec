with posted as (
    select
        body ->> 'source' as source,
        body ->> 'month' as month,
        (body ->> 'is_covered')::boolean as is_covered,
        (body ->> 'queued_hours')::decimal(38, 9) as queued_hours,
        body ->> 'missing' as missing,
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
    -- That an open month is not yet whole goes without saying.
    nullif(
        concat_ws(
            '; ',
            if(
                is_collected and not months.is_open and posted.is_covered is not true,
                coalesce(posted.missing, if(posted.notes is null, 'nothing collected', null)),
                null
            ),
            posted.notes
        ),
        ''
    ) as notes
from {{ ref('int_months') }} as months
inner join {{ source('settings', 'sources') }} as sources
    on {{ is_in_service('sources', 'months.month') }}
left join posted on months.month = posted.month and sources.source = posted.source
order by months.month, sources.source
