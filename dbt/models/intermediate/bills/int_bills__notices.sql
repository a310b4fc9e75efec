with repeats as (
    select distinct
        source,
        usage_month as month,
        if(is_whole, 'repeated-files', 'overlapping-files') as code,
        if(is_whole, 'repeat', 'fault') as severity,
        if(
            is_whole,
            'its files are counted once, under the source ' || other_source,
            'some of its files are also read by the source ' || other_source
            || '; change `path` so that each file has one source'
        ) as message
    from {{ ref('int_bills__repeats') }}
),

twins as (
    select distinct
        source,
        usage_month as month,
        if(is_whole, 'repeated-usage', 'overlapping-usage') as code,
        if(is_whole, 'repeat', 'fault') as severity,
        if(
            is_whole,
            'usage that is also on the bill of the source ' || other_source
            || ' is counted once, there',
            'it and the source ' || other_source || ' bill one account for partly the same usage'
            || ' in ' || usage_month || ', which would count twice; keep that month''s bill under '
            || 'only one of them, or part them with `since` and `until`'
        ) as message
    from {{ ref('int_bills__twins') }}
),

unreconciled as (
    select
        source,
        billing_month as month,
        'unreconciled-bill' as code,
        'fault' as severity,
        'accelerator and other lines do not add up to the bill for ' || billing_month
        || '; read it again with `restate`' as message
    from {{ ref('int_bills__reconciliation') }}
    where abs(coalesce(bill_total, 0) - accelerator_total - other_total) > 0.000001
),

late_starts as (
    select
        source,
        month,
        'late-download' as code,
        if(is_in_daily_use, 'gap', 'note') as severity,
        'the download has nothing of this month before ' || first_date
        || '; download the whole month, or attest it if nothing ran earlier' as message
    from {{ ref('int_bills__ranges') }}
),

remarks as (
    select distinct
        source,
        month,
        if(currency is null, 'no-currency', note_code) as code,
        'note' as severity,
        if(currency is null, 'the bill names no currency and is read as ' || billed_in, note)
            as message
    from {{ ref('int_bills__counted') }}
    where note_code is not null or (currency is null and cost <> 0)
)

select * from {{ ref('int_bills__doubts') }}
union all by name
select * from {{ ref('int_bills__money_notices') }}
union all by name
select * from {{ ref('int_bills__price_notices') }}
union all by name
select * from repeats
union all by name
select * from twins
union all by name
{{ union_of_billers('notices', 'stg_gcp__notices') }}
union all by name
select * from unreconciled
union all by name
select * from late_starts
union all by name
select * from remarks
