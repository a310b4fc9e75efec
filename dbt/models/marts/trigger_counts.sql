with settled as (
    select * from {{ ref('int_month_totals') }}
    where state != 'open'
),

triggers as (
    select
        *,
        coalesce(min(first_month) over later, '9999-12') as next_first_month,
        count(*) over later = 0 as is_latest
    from {{ ref('stg_journal__triggers') }}
    -- Another clone's trigger, joined later, may be the older one.
    window later as (
        order by recorded_at, trigger_seq rows between 1 following and unbounded following
    )
),

answers as (
    select body ->> 'month' as month
    from {{ source('journal', 'records') }}
    where type = 'answer'
),

-- The latest trigger is also tried on the months before it, as a back-test.
judged as (
    select
        settled.*,
        triggers.* exclude (recorded_at, reason),
        settled.month < triggers.first_month as is_backtest,
        (
            select count(*) from answers
            where answers.month < settled.month and settled.month >= triggers.first_month
        ) as answers_before
    from settled
    inner join triggers
        on
            (settled.month >= triggers.first_month or triggers.is_latest)
            and settled.month < triggers.next_first_month
),

-- A figure that may be too high is not known to meet a threshold.
assumed as (
    select
        source,
        month
    from {{ ref('source_coverage') }}
    where is_assumed
),

clocked_rows as (
    select
        judged.month,
        judged.trigger_seq,
        ledger_rows.ownership = 'rented' as is_rented,
        if(assumed.source is null, 0, ledger_rows.spend) as assumed_spend,
        if(assumed.source is null, 0, ledger_rows.credits) as assumed_credits,
        case
            when assumed.source is not null then 0
            when ledger_rows.device_hours = 0 then 0
            when judged.clock = 'wall-clock' then ledger_rows.wall_hours
            when judged.clock = 'device-busy' then ledger_rows.busy_hours
            else ledger_rows.device_hours
        end as hours
    from judged
    inner join {{ ref('ledger_rows') }} as ledger_rows
        on judged.month = {{ month_of('ledger_rows.usage_date') }}
    left join assumed on judged.month = assumed.month and ledger_rows.source = assumed.source
),

clocked as (
    select
        month,
        trigger_seq,
        sum(assumed_spend) as assumed_spend,
        sum(assumed_credits) as assumed_credits,
        sum(hours) as device_hours,
        bool_and(hours is not null) as are_device_hours_known,
        sum(hours) filter (where is_rented) as rented_hours,
        bool_and(hours is not null or not is_rented) as are_rented_hours_known
    from clocked_rows
    group by all
),

readings as (
    select
        judged.month,
        judged.state,
        judged.trigger_seq,
        judged.months_needed,
        judged.is_backtest,
        judged.answers_before,
        unnest(['rented_spend', 'device_hours', 'rented_hours', 'queued_hours']) as measure,
        unnest([
            judged.rented_spend_threshold,
            judged.device_hours_threshold,
            judged.rented_hours_threshold,
            judged.queued_hours_threshold
        ]) as threshold,
        unnest([
            judged.rented_spend - coalesce(clocked.assumed_spend, 0)
            + if(
                judged.is_before_credits, judged.credits - coalesce(clocked.assumed_credits, 0), 0
            ),
            clocked.device_hours,
            coalesce(clocked.rented_hours, if(clocked.are_rented_hours_known, 0, null)),
            judged.queued_hours
        ]) as observed,
        unnest([
            true,
            clocked.are_device_hours_known,
            clocked.are_rented_hours_known,
            judged.is_queue_known
        ]) as is_measured
    from judged
    left join clocked on judged.month = clocked.month and judged.trigger_seq = clocked.trigger_seq
),

-- Rows hold nine decimal places, so three rows of twenty minutes fall a billionth short of an hour.
compared as (
    select
        * exclude (state, is_measured),
        state = 'closed' and coalesce(is_measured, false) as is_known,
        coalesce(round(observed, 6) >= threshold, false) as is_met,
        row_number() over (
            partition by trigger_seq, is_backtest, answers_before, measure order by month
        ) as step
    from readings
    where threshold is not null
)

select
    * exclude (step),
    step - coalesce(max(if(is_met, null, step)) over so_far, 0) as running_count,
    step - coalesce(max(if(is_met or not is_known, null, step)) over so_far, 0) as possible_count
from compared
window so_far as (partition by trigger_seq, is_backtest, answers_before, measure order by month)
order by month, is_backtest, measure
