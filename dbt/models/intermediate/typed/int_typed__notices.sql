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
    where exchange_rate is null and is_other is not true and (spend != 0 or credits != 0)
    group by source, currency
),

repeats as (
    select distinct
        source,
        month,
        'repeated-rows' as code,
        if(counted_under is null, 'note', 'repeat') as severity,
        coalesce(
            'rows that the source ' || counted_under || ' also reads are counted there',
            'rows that are in several files are counted once'
        ) as message
    from {{ ref('int_typed__counted') }}
    where counted_under is not null or is_in_another_file
),

-- Nothing in a download tells a copy from another vendor's with the same headings.
copies as (
    select distinct
        source,
        month,
        'copied-download' as code,
        'note' as severity,
        format(
            '{} is taken for a copy of {} and left out. If they are different rentals, give `id` '
            || 'in `map`, or each source its own `project` in `defaults`',
            file, counted_file
        ) as message
    from {{ ref('int_typed__counted') }}
    where file != counted_file and headings is not null
),

file_rows as (
    select
        source,
        file,
        month,
        row_key,
        rest_columns,
        rest_cells,
        headings,
        counted_under,
        count(*) over (partition by source, file, month) as row_count
    from (
        select distinct
            source,
            file,
            month,
            row_key,
            rest_columns,
            rest_cells,
            headings,
            counted_under
        from {{ ref('int_typed__counted') }}
        where is_other is not true
    ) as counted
),

-- Two teams may type a row alike, but not most of a month's.
alike as (
    select
        own.source,
        own.file,
        other.source as other_source,
        other.file as other_file
    from file_rows as own
    inner join file_rows as other
        on own.month = other.month and own.row_key = other.row_key and own.source != other.source
    where
        not {{ differ_in_the_rest('own', 'other') }}
        and not {{ are_of_two_vendors('own', 'other') }}
    group by own.source, own.file, own.month, other.source, other.file
    having count(*) > 1 and count(*) * 2 > min(least(own.row_count, other.row_count))
),

counted_months as (
    select distinct
        source,
        file,
        month
    from file_rows
    where counted_under is null
),

-- Files that are alike in one month are versions of one sheet, however few rows another month has.
rivals as (
    select distinct
        own.source,
        null::varchar as month,
        'rival-sheets' as code,
        'fault' as severity,
        format(
            '{0} and {1}, which the source {2} reads, look like versions of one sheet, so rows for '
            || '{3} would count twice. Keep only one of them. If {1} is gone, drop its rows with '
            || '`compute-ledger restate {3} --source {2} --reason R --force`',
            own.file, other.file, other.source, own.month
        ) as message
    from alike
    inner join counted_months as own on alike.source = own.source and alike.file = own.file
    inner join counted_months as other
        on alike.other_source = other.source and alike.other_file = other.file
    where own.month = other.month
)

select * from repeats
union all
select * from copies
union all
select * from rivals
union all
select * from unconverted
union all by name
select * from {{ ref('int_typed__doubts') }}
