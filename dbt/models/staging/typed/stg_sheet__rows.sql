with zoned as (
    select
        typed.*,
        if(typed.is_local, sources.timezone, 'UTC') as zone
    from {{ source('evidence', 'sheet_rows') }} as typed
    inner join {{ source('settings', 'sources') }} as sources on typed.source = sources.source
)

select
    zoned.* exclude (period, started_at, ended_at, is_local, zone, currency, quiet_months),
    timezone('UTC', timezone(zoned.zone, zoned.started_at)) as started_at,
    timezone('UTC', timezone(zoned.zone, coalesce(zoned.ended_at, zoned.started_at))) as ended_at,
    -- A sign that several currencies share means the ledger's own, if that is one of them.
    case
        when zoned.currency is null then ledger.currency
        when zoned.currency = '$'
            then if(
                ledger.currency in ('AUD', 'CAD', 'HKD', 'MXN', 'NZD', 'SGD', 'TWD'),
                ledger.currency,
                'USD'
            )
        when zoned.currency = '¥' and ledger.currency in ('CNY', 'JPY') then ledger.currency
        when zoned.currency = 'kr' and ledger.currency in ('DKK', 'ISK', 'NOK', 'SEK')
            then ledger.currency
        else zoned.currency
    end as currency
from zoned
cross join {{ source('settings', 'ledger') }} as ledger
