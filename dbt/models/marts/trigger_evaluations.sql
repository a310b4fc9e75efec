with counted as (
    select
        month,
        is_backtest,
        trigger_seq,
        answers_before,
        max(running_count) filter (where measure = 'rented_spend') as spend_count,
        max(running_count) filter (where measure = 'device_hours') as hours_count,
        max(running_count) filter (where measure = 'rented_hours') as rented_hours_count,
        max(running_count) filter (where measure = 'queued_hours') as queued_count,
        max(running_count) as longest_count,
        case
            when bool_or(running_count >= months_needed) then 'fired'
            when bool_or(possible_count >= months_needed) then 'undecided'
            else 'not-fired'
        end as verdict
    from {{ ref('trigger_counts') }}
    group by all
),

streaks as (
    select
        *,
        count(*) filter (where verdict != 'fired') over (
            partition by trigger_seq, answers_before order by month
        ) as streak_number
    from counted
    where not is_backtest
),

judged as (
    select
        *,
        if(verdict = 'fired', min(month) over streak, null) as fired_since
    from streaks
    window streak as (partition by trigger_seq, answers_before, streak_number, verdict)
),

answers as (
    select
        body ->> 'month' as month,
        arg_min(body ->> 'decision_id', seq) as decision_id
    from {{ source('journal', 'records') }}
    where type = 'answer'
    group by all
),

evaluated as (
    select
        totals.*,
        judged.* exclude (month, verdict),
        coalesce(judged.verdict, 'no-trigger') as count_verdict,
        triggers.* exclude (trigger_seq),
        coalesce(serving.hours_per_month >= triggers.device_hours_threshold, false) as is_serving,
        serving.answered_by as serving_answered_by,
        answers.decision_id
    from {{ ref('int_month_totals') }} as totals
    left join judged on totals.month = judged.month
    left join {{ ref('stg_journal__triggers') }} as triggers
        on judged.trigger_seq = triggers.trigger_seq
    left join {{ ref('int_serving_commitments') }} as serving
        on
            totals.month >= serving.first_month
            and totals.month < serving.next_first_month
            and totals.month <= coalesce(serving.answered_month, '9999-12')
    asof left join answers on totals.month <= answers.month
    where totals.state != 'open'
)

select
    evaluated.month,
    coalesce(evaluated.spend_count, 0) as spend_count,
    coalesce(evaluated.hours_count, 0) as hours_count,
    coalesce(evaluated.rented_hours_count, 0) as rented_hours_count,
    coalesce(evaluated.queued_count, 0) as queued_count,
    coalesce(evaluated.longest_count, 0) as running_count,
    if(evaluated.is_serving, 'fired', evaluated.count_verdict) as verdict,
    coalesce(evaluated.is_backdated, false) as is_backdated,
    evaluated.trigger_seq,
    evaluated.count_verdict,
    evaluated.fired_since,
    case
        when evaluated.is_serving then evaluated.serving_answered_by
        when evaluated.count_verdict = 'fired' then evaluated.decision_id
    end as answered_by,
    coalesce(
        not evaluated.is_before_credits
        and evaluated.rented_spend < evaluated.rented_spend_threshold
        and evaluated.rented_spend + evaluated.credits >= evaluated.rented_spend_threshold,
        false
    ) as is_below_by_credits,
    -- A verdict rests on the months that its count looks back over.
    (
        select sum(behind.reconstructed_rows) / nullif(sum(behind.row_count), 0)
        from evaluated as behind
        where
            datediff(
                'month', {{ first_day_of('behind.month') }}, {{ first_day_of('evaluated.month') }}
            ) between 0 and coalesce(evaluated.months_needed, 1) - 1
    ) as reconstructed_share,
    backtest.longest_count as backtest_count,
    backtest.verdict as backtest_verdict
from evaluated
left join counted as backtest on evaluated.month = backtest.month and backtest.is_backtest
order by evaluated.month
