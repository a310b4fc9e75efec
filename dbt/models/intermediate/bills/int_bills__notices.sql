with lines as (
    select
        lines.*,
        strftime(lines.usage_start_at, '%Y-%m') as month,
        coalesce(lines.currency, ledger.currency) as billed_in,
        (sources.since_month || '-01')::date as since_date,
        sources.until_month
    from {{ ref('int_bills__lines') }} as lines
    inner join {{ source('settings', 'sources') }} as sources on lines.source = sources.source
    cross join {{ source('settings', 'ledger') }} as ledger
    where lines.role <> 'other' and not lines.is_repeat
),

doubted as (
    select
        source,
        month,
        billed_in,
        case
            when is_unknown then 'unknown-accelerator'
            when role = 'lump' then 'unspread-lump'
            when role = 'unclear' or (role = 'used' and device_hours is null) then 'unclear-hours'
        end as code,
        if(is_unknown, coalesce(instance_type, charge), charge) as name,
        sum(cost) as cost
    from lines
    where code is not null
    group by all
),

named as (
    select
        source,
        month,
        code,
        string_agg(
            coalesce(name, 'no name') || ' ('
            || coalesce(cost::decimal(38, 2) || ' ' || billed_in, 'no cost given') || ')',
            ', ' order by name, billed_in
        ) as names
    from doubted
    group by all
),

wordings (code, severity, opening, closing) as (
    values
    (
        'unknown-accelerator', 'unresolved', 'unknown accelerator ',
        ': its hours are not counted until `accelerators` declares it'
    ),
    (
        'unspread-lump', 'unresolved', 'prepaid lump ',
        ' is left out until `prepaid` gives its dates'
    ),
    (
        'unclear-hours', 'gap', 'the money of ',
        ' is counted, but its usage type or unit does not show device-hours; log any that are '
        || 'missing, then attest the month'
    )
),

-- A bill's own names give away device models, which the portable ledger must not.
doubts as (
    select
        named.source,
        named.month,
        named.code,
        wordings.severity,
        wordings.opening || named.names || wordings.closing as message,
        wordings.opening || '{{ withheld_names() }}' || wordings.closing as portable_message
    from named
    inner join wordings on named.code = wordings.code
),

rate_days as (
    select distinct
        source,
        currency,
        if(
            prepaid_number is null, greatest(usage_start_at::date, since_date), usage_start_at::date
        ) as rate_on
    from lines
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
    from lines
    where lines.prepaid_number is not null and lines.cost > 0
    group by lines.source, lines.prepaid_number
    having count(distinct lines.usage_start_at::date) > 1
),

waiting_entries as (
    select distinct taken.prepaid_number
    from {{ source('settings', 'prepaid') }} as taken
    inner join {{ source('settings', 'prepaid') }} as waiting
        on taken.source = waiting.source and taken.pattern = waiting.pattern
    anti join lines on waiting.prepaid_number = lines.prepaid_number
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
),

-- In Azure's actual cost, a commitment's money is in its purchase, which may be long past.
unamortized as (
    select distinct
        free.source,
        strftime(free.usage_start_at, '%Y-%m') as month,
        'unamortized-commitment' as code,
        'gap' as severity,
        'committed hours cost nothing in an export of actual cost, and their purchase is not in '
        || 'it; use the amortized export, or set `cost: billed`' as message
    from {{ source('evidence', 'bill_lines') }} as free
    inner join {{ source('settings', 'sources') }} as sources on free.source = sources.source
    anti join {{ source('evidence', 'bill_lines') }} as bought
        on free.source = bought.source and lower(bought.line_type) = 'purchase'
    where
        free.status = 'prepaid'
        and free.service ilike 'virtual machines'
        and free.quantity > 0
        and (sources.options ->> 'cost') = 'effective'
),

repeats as (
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

shared_charges as (
    select
        other_source as source,
        usage_month as month,
        'repeated-lines' as code,
        'repeat' as severity,
        'its lines are counted once, under the source ' || min(counting_source) as message
    from (
        select
            source as counting_source,
            usage_month,
            unnest(reaching_sources) as other_source
        from {{ ref('stg_gcp__charges') }}
        where len(reaching_sources) > 1
    ) as shared
    where other_source <> counting_source
    group by other_source, usage_month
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

remarks as (
    select distinct
        source,
        month,
        if(currency is null, 'no-currency', note_code) as code,
        'note' as severity,
        if(currency is null, 'the bill names no currency and is read as ' || billed_in, note)
            as message
    from lines
    where note_code is not null or (currency is null and cost <> 0)
)

select * from doubts
union all by name
select * from missing_rates
union all by name
select * from mixed_lumps
union all by name
select * from unamortized
union all by name
select * from repeats
union all by name
select * from shared_charges
union all by name
select * from unreconciled
union all by name
select * from remarks
