with committed as (
    select
        seq as trigger_seq,
        recorded_at,
        (body ->> 'committed_on')::date as committed_on,
        (body ->> 'months')::integer as months_needed,
        (body ->> 'rented_spend')::decimal(38, 9) as rented_spend_threshold,
        (body ->> 'device_hours')::decimal(38, 9) as device_hours_threshold,
        (body ->> 'rented_hours')::decimal(38, 9) as rented_hours_threshold,
        (body ->> 'queued_hours')::decimal(38, 9) as queued_hours_threshold,
        body ->> 'clock' as clock,
        (body ->> 'before_credits')::boolean as is_before_credits,
        body ->> 'reason' as reason
    from {{ source('journal', 'records') }}
    where type = 'trigger'
)

select
    *,
    committed_on < recorded_at::date as is_backdated,
    -- A month is judged by the trigger in force on its first day.
    {{ month_of('last_day(committed_on - 1) + 1') }} as first_month
from committed
