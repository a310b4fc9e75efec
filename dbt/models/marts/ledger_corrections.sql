with entries as (
    select
        *,
        {{ month_of('usage_date') }} as month,
        split_part(entry_id, '.', 2)::integer as place
    from {{ ref('ledger_entries') }}
)

-- The change is that of the whole commit: what was reversed, and what was posted in its place.
select
    month,
    seq,
    recorded_at,
    source,
    list_sort(list(distinct reason) filter (where reverses is not null)) as reasons,
    list(reverses order by place) filter (where reverses is not null) as reversed,
    coalesce(list(entry_id order by place) filter (where reverses is null), []) as posted,
    sum(device_hours) as hours_change,
    sum(spend) as spend_change
from entries
where
    seq in (
        select reversals.seq from entries as reversals
        where reversals.reverses is not null
    )
group by all
having count(reverses) > 0
order by month, seq, source
