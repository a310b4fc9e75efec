{{ config(materialized='ephemeral') }}

with rate_days as (
    select distinct
        source,
        currency,
        if(
            prepaid_number is null, greatest(usage_start_at::date, since_date), usage_start_at::date
        ) as rate_on
    from {{ ref('int_bills__counted') }}
    where
        role <> 'lump'
        and (cost <> 0 or device_hours is distinct from 0)
        and (spread_to_at > since_date or spread_from_at >= since_date)
        and strftime(spread_from_at, '%Y-%m') <= until_month
),

missing_rates as (
    select
        rate_days.source,
        null::varchar as month,
        'missing-rate' as code,
        'fault' as severity,
        'the bill is in ' || rate_days.currency || ', and `rates` has no rate for it from '
        || min(rate_days.rate_on) || '; add one to ledger.yaml' as message
    from rate_days
    where {{ exchange_rate('rate_days.currency', 'rate_days.rate_on') }} is null
    group by rate_days.source, rate_days.currency
),

-- Two purchases under one entry may be instalments, unless another entry is left waiting.
shared_entries as (
    select
        lines.source,
        min(strftime(lines.spread_from_at, '%Y-%m')) as month,
        lines.prepaid_number
    from {{ ref('int_bills__counted') }} as lines
    where lines.prepaid_number is not null and lines.cost > 0
    group by lines.source, lines.prepaid_number
    having count(distinct lines.usage_start_at::date) > 1
),

waiting_entries as (
    select distinct taken.prepaid_number
    from {{ source('settings', 'prepaid') }} as taken
    inner join {{ source('settings', 'prepaid') }} as waiting
        on taken.source = waiting.source and taken.pattern = waiting.pattern
    anti join {{ ref('int_bills__counted') }} as lines
        on waiting.prepaid_number = lines.prepaid_number
),

mixed_lumps as (
    select
        shared_entries.source,
        shared_entries.month,
        'mixed-lumps' as code,
        if(waiting_entries.prepaid_number is null, 'note', 'unresolved') as severity,
        'entry ' || shared_entries.prepaid_number || ' of `prepaid` spreads charges of several '
        || 'days; if they are separate purchases, give each an entry with `charged_on`' as message
    from shared_entries
    left join waiting_entries on shared_entries.prepaid_number = waiting_entries.prepaid_number
)

select * from missing_rates
union all by name
select * from mixed_lumps
