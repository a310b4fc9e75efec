with unconverted as (
    select
        source,
        null::varchar as month,
        if(currency in ('¥', 'kr'), 'ambiguous-currency', 'missing-rate') as code,
        'fault' as severity,
        if(
            code = 'ambiguous-currency',
            format(
                '{}: several currencies are written {}; give `currency` in `defaults`',
                min(file),
                currency
            ),
            format(
                '{}: money is in {} from {}; add a rate from that day or earlier to `rates`',
                arg_min(file, (usage_date, file)),
                currency,
                min(usage_date)
            )
        ) as message
    from {{ ref('int_typed__counted') }}
    where exchange_rate is null and (spend != 0 or credits != 0)
    group by source, currency
),

repeats as (
    select distinct
        source,
        month,
        'repeated-rows' as code,
        'note' as severity,
        coalesce(
            'rows that the source ' || counted_under || ' also reads are counted there',
            'rows that are in several files are counted once'
        ) as message
    from {{ ref('int_typed__counted') }}
    where counted_under is not null or is_in_another_file
),

file_rows as (
    select
        source,
        file,
        month,
        row_key,
        count(*) over (partition by source, file, month) as row_count
    from (
        select distinct
            source,
            file,
            month,
            row_key
        from {{ ref('int_typed__counted') }}
        where counted_under is null
    ) as counted
),

-- Two teams may type a row alike, but not most of a month's.
rivals as (
    select
        own.source,
        null::varchar as month,
        'rival-sheets' as code,
        'fault' as severity,
        format(
            '{} and {}, which the source {} reads, have most of their rows for {} in common, so '
            || 'those would count twice. Keep only one of them',
            own.file, other.file, other.source, own.month
        ) as message
    from file_rows as own
    inner join file_rows as other
        on own.month = other.month and own.row_key = other.row_key and own.source != other.source
    group by own.source, own.file, own.month, other.source, other.file
    having count(*) > 1 and count(*) * 2 > min(least(own.row_count, other.row_count))
)

select * from repeats
union all
select * from rivals
union all
select * from unconverted
