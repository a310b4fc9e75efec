with latest_trigger as (
    select * from {{ ref('stg_journal__triggers') }}
    order by recorded_at desc, trigger_seq desc
    limit 1
),

latest_month as (
    select * from {{ ref('trigger_evaluations') }}
    order by month desc
    limit 1
),

latest_serving as (
    select * from {{ ref('int_serving_commitments') }}
    order by recorded_at desc, serving_seq desc
    limit 1
),

peaks as (
    select
        max(rented_spend) as peak_spend,
        first(month order by rented_spend desc, month asc) as peak_spend_month,
        max(owned_hours + rented_hours) as peak_hours,
        first(month order by owned_hours + rented_hours desc, month asc) as peak_hours_month
    from {{ ref('int_month_totals') }}
    where state != 'open' and row_count > 0
),

-- A serving commitment fires the trigger at once, even one that has judged no month yet.
combined as (
    select
        latest_month.*,
        peaks.*,
        latest_trigger.trigger_seq as latest_trigger_seq,
        latest_trigger.is_backdated as is_latest_backdated,
        latest_serving.serving_seq,
        latest_serving.hours_per_month as serving_hours,
        latest_serving.answered_by as serving_answered_by,
        coalesce(
            latest_serving.hours_per_month >= latest_trigger.device_hours_threshold
            and (
                latest_serving.answered_by is null
                or coalesce(latest_month.month <= latest_serving.answered_month, true)
            ),
            false
        ) as is_serving
    from peaks
    left join latest_trigger on true
    left join latest_month on true
    left join latest_serving on true
)

select
    month,
    case
        when latest_trigger_seq is null then 'no-trigger'
        when is_serving then 'fired'
        when trigger_seq is null then 'not-fired'
        else count_verdict
    end as verdict,
    coalesce(running_count, 0) as running_count,
    if(is_serving, latest_trigger_seq, coalesce(trigger_seq, latest_trigger_seq)) as trigger_seq,
    coalesce(
        if(is_serving or trigger_seq is null, is_latest_backdated, is_backdated), false
    ) as is_backdated,
    fired_since,
    is_serving as is_fired_by_serving,
    serving_seq,
    serving_hours,
    if(is_serving, serving_answered_by, answered_by) as answered_by,
    if(is_serving, serving_answered_by, answered_by) is not null as is_answered,
    reconstructed_share,
    peak_spend,
    peak_spend_month,
    peak_hours,
    peak_hours_month
from combined
