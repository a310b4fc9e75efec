with spine as (
    select
        unnest(
            generate_series(
                {{ first_day_of('start_month') }},
                least(today, {{ first_day_of('through_month') }}),
                interval '1 month'
            )
        )::date as first_day,
        today,
        settle_days
    from {{ source('settings', 'ledger') }}
)

select
    {{ month_of('first_day') }} as month,
    first_day,
    day(last_day(first_day)) * 24 as hours_in_month,
    last_day(first_day) + 1 + settle_days as settles_on,
    today < settles_on as is_open
from spine
