{{ config(materialized='ephemeral') }}

select
    body ->> 'source' as source,
    body ->> 'month' as month,
    (body ->> 'is_covered')::boolean as is_covered,
    (body ->> 'queued_hours')::decimal(38, 9) as queued_hours,
    (body ->> 'is_assumed')::boolean as is_assumed,
    body ->> 'missing' as missing,
    body ->> 'notes' as notes,
    -- The first release recorded no portable wording, and its records stay in the journal. This
    -- pattern reads the three sentences in which it named a bill's charges, so it never changes.
    coalesce(body ->> 'portable_notes', regexp_replace(
        body ->> 'notes',
        '(unknown accelerator|prepaid lump|the money of) .+?(: its hours| is left out| is counted)',
        '\1 {{ withheld_names() }}\2',
        'g'
    )) as portable_notes
from {{ source('journal', 'records') }}
where type = 'coverage'
qualify row_number() over (partition by source, month order by position desc) = 1
