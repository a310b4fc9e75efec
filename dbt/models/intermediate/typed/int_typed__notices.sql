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
)

select * from repeats
union all
select * from unconverted
