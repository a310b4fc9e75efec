{{ config(materialized='table') }}

with owed as (
    select
        days.*,
        coalesce(json_exists(sources.options, 'only'), false) as is_part,
        lower(
            coalesce(sources.options ->> '$.map.start', sources.options ->> '$.map.date')
            || '/' || coalesce(sources.options ->> '$.map.spend', '')
        ) as headings
    from {{ ref('int_typed__days') }} as days
    inner join {{ source('settings', 'sources') }} as sources on days.source = sources.source
    where {{ is_in_service('sources', 'days.month') }}
),

file_months as (
    select
        source,
        file,
        month,
        is_part,
        headings,
        md5(string_agg(row_key, '' order by row_key)) as content,
        min(rest_columns) as rest_columns,
        md5(string_agg(rest_cells, '' order by rest_cells)) as rest_cells
    from owed
    where is_other is not true
    group by all
),

-- Between sources only a whole month of a file is a repeat: two teams may well type a row alike.
-- Two that each select lines with `only` may share a file.
repeats as (
    select
        later.source,
        later.file,
        later.month,
        min(earlier.source) as counted_under,
        arg_min(earlier.file, (earlier.source, earlier.file)) as counted_file
    from file_months as later
    inner join file_months as earlier
        on
            later.month = earlier.month
            and later.source > earlier.source
            and (
                (later.file = earlier.file and not (later.is_part and earlier.is_part))
                or (
                    later.content = earlier.content
                    and not {{ differ_in_the_rest('later', 'earlier') }}
                    and not {{ are_of_two_vendors('later', 'earlier') }}
                )
            )
    group by all
)

-- Within a source any row may be a repeat, since downloads overlap and files get copied.
select
    owed.*,
    repeats.counted_under,
    repeats.counted_file,
    row_number() over (
        partition by owed.source, owed.row_key, owed.occurrence, owed.usage_date
        order by repeats.counted_under nulls last, owed.file
    ) > 1 as is_in_another_file,
    {{ exchange_rate('owed.currency', 'owed.usage_date') }} as exchange_rate
from owed
left join repeats
    on owed.source = repeats.source and owed.file = repeats.file and owed.month = repeats.month
