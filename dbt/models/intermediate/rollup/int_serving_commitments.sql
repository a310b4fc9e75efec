with recorded as (
    select
        seq,
        recorded_at,
        (body ->> 'hours_per_month')::decimal(38, 9) as hours_per_month
    from {{ source('journal', 'records') }}
    where type = 'serving'
),

answers as (
    select
        seq,
        body ->> 'month' as month,
        body ->> 'decision_id' as decision_id
    from {{ source('journal', 'records') }}
    where type = 'answer'
),

-- A commitment is about the future, so it bears on the verdict that stood when it was recorded,
-- which is that of the last settled month, and on those after it.
dated as (
    select
        recorded.seq as serving_seq,
        recorded.recorded_at,
        recorded.hours_per_month,
        least(
            {{ month_of("recorded.recorded_at::date - ledger.settle_days - interval '1 month'") }},
            (
                select max(months.month) from {{ ref('int_months') }} as months
                where not months.is_open
            )
        ) as first_month
    from recorded
    cross join {{ source('settings', 'ledger') }} as ledger
)

select
    dated.*,
    lead(dated.first_month, 1, '9999-12') over (
        order by dated.recorded_at, dated.serving_seq
    ) as next_first_month,
    answers.month as answered_month,
    answers.decision_id as answered_by
from dated
asof left join answers on dated.serving_seq < answers.seq
