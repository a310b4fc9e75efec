with owed as (
    select
        months.month,
        sources.source,
        sources.kind,
        months.month >= sources.owed_from as is_collected,
        {{ has_queue('sources') }} as has_queue,
        coalesce(posted.is_covered, false) as is_covered,
        posted.queued_hours,
        -- That an open month is not yet whole goes without saying.
        if(
            is_collected and not months.is_open and posted.is_covered is not true,
            coalesce(posted.missing, if(posted.notes is null, 'nothing collected', null)),
            null
        ) as shortfall,
        posted.notes,
        posted.portable_notes,
        coalesce(posted.is_assumed, false) as is_assumed
    from {{ ref('int_months') }} as months
    inner join {{ source('settings', 'sources') }} as sources
        on {{ is_in_service('sources', 'months.month') }}
    left join {{ ref('stg_journal__coverage') }} as posted
        on months.month = posted.month and sources.source = posted.source
)

select
    * exclude (shortfall, notes, portable_notes, is_assumed),
    {{ joined_notes('shortfall, notes') }} as notes,
    {{ joined_notes('shortfall, portable_notes') }} as portable_notes,
    is_assumed
from owed
order by month, source
