{{ config(materialized='ephemeral') }}

{% set dollar_like = "('USD', 'EUR', 'GBP', 'CHF', 'CAD', 'AUD', 'NZD', 'SGD')" %}

-- The bounds are so wide that they serve any currency worth about a dollar. They catch a unit or
-- a count of devices that is wrong many times over.
with priced as (
    select
        prices.*,
        prices.total / prices.hours * case
            when prices.billed_in in {{ dollar_like }} then 1
            when ledger.currency in {{ dollar_like }}
                then {{ exchange_rate('prices.billed_in', 'prices.last_day') }}
        end as price
    from {{ ref('int_bills__prices') }} as prices
    cross join {{ source('settings', 'ledger') }} as ledger
),

judged as (
    select
        *,
        case
            when is_free and way in ('reservation', 'savings-plan')
                then 'unamortized-commitment'
            when
                is_free and exists (
                    select 1 from {{ ref('int_bills__counted') }} as lumps
                    where
                        lumps.role = 'lump'
                        and lumps.source = priced.source
                        and lumps.device_model = priced.device_model
                        and lumps.month < priced.month
                )
                then 'hours-after-lump'
            when is_free then 'free-hours'
            when
                price > 60
                or price < if(regexp_matches(device_model, '^(G?[ABH][1-9]00|MI3)'), 0.2, 0.01)
                then 'unusual-price'
        end as code
    from priced
),

-- Less than an hour may round to nothing.
named as (
    select
        source,
        month,
        code,
        if(code = 'unusual-price' or bool_or(is_billed_basis), 'note', 'gap') as severity,
        string_agg(
            coalesce(charge, device_model) || ' (' || hours::decimal(38, 1) || ' device-hours'
            || if(is_free, '', ' at ' || (total / hours)::decimal(38, 4) || ' ' || billed_in)
            || ')',
            ', ' order by charge, hours, total
        ) as names
    from judged
    where code is not null
    group by source, month, code
    having sum(hours) >= 1 or code = 'unusual-price'
),

wordings (code, opening, closing) as (
    values
    (
        'unamortized-commitment', 'the committed hours of ',
        ' cost nothing, and no purchase in the bill pays for them; use the amortized export'
    ),
    (
        'free-hours', 'the hours of ',
        ' cost nothing, and no purchase in the bill pays for them; log any cost that is missing, '
        || 'then attest the month'
    ),
    (
        'hours-after-lump', 'the hours of ',
        ' cost nothing, and an earlier prepaid lump may pay for them; give its dates under '
        || '`prepaid` first'
    ),
    (
        'unusual-price', 'the price of ',
        ' is far outside the usual range; check its unit and its count of devices'
    )
)

select
    named.source,
    named.month,
    named.code,
    named.severity,
    wordings.opening || named.names || wordings.closing as message,
    wordings.opening || '{{ withheld_names() }}' || wordings.closing as portable_message
from named
inner join wordings on named.code = wordings.code
