with sampled as (
    select
        source,
        {{ month_of('hour_at') }} as month,
        sum(seen_seconds) as seen_seconds,
        count(*) as hour_count,
        max(hour_at + to_seconds(seen_seconds::integer)) as seen_until,
        max(hour_at) + to_hours(1) as answered_until,
        sum(seen_seconds) > 0 as has_samples,
        bool_or(has_gpus) as has_gpus
    from {{ ref('int_telemetry__hours') }}
    group by all
    union all by name
    select
        source,
        period as month,
        finding = 'logged' as has_samples,
        finding = 'logged' as has_gpus,
        finding = 'read-after' as is_read_after
    from {{ source('evidence', 'nvidia_smi_months') }}
),

months as (
    select
        source,
        month,
        {{ first_day_of('month') }} + to_months(1) as ended_at,
        day(last_day({{ first_day_of('month') }})) * 86400 as month_seconds,
        coalesce(max(seen_seconds), 0) as seen_seconds,
        max(hour_count) * 3600 as answered_seconds,
        max(seen_until) as seen_until,
        max(answered_until) as answered_until,
        bool_or(has_samples) as has_samples,
        bool_or(has_gpus) as has_gpus,
        bool_or(is_read_after) as is_read_after
    from sampled
    group by source, month
),

-- A restart or a reboot should not cost a month, so samples may miss one part in a hundred.
judged as (
    select
        months.source,
        months.month,
        sources.kind,
        {{ has_queue('sources') }} as has_queue,
        coalesce((sources.options ->> 'gaps') = 'powered-off', false) as is_powered_off,
        bool_or(months.has_gpus) over (partition by months.source) as records_gpus,
        months.seen_seconds * 100 >= months.month_seconds * 99
        and months.seen_until >= months.ended_at - to_minutes(65) as is_spanned,
        months.month between
        min(if(months.has_samples, months.month, null)) over (partition by months.source)
        and max(if(months.has_samples, months.month, null)) over (partition by months.source)
            as is_within_samples,
        -- Prometheus has an hour on record only if its samples could not have expired by then.
        if(
            sources.kind = 'nvidia-smi',
            months.is_read_after,
            months.answered_seconds * 100 >= months.month_seconds * 99
            and months.answered_until = months.ended_at
        ) as is_all_read
    from months
    inner join {{ source('settings', 'sources') }} as sources on months.source = sources.source
),

explained as (
    select
        *,
        case
            when not coalesce(is_within_samples, false) then 'there are no samples in this month'
            when not records_gpus then 'no node or pod shows a GPU resource; check `resources`'
            when is_spanned or (is_powered_off and is_all_read) then null
            when is_powered_off then 'not all of the month was read while its samples were kept'
            else
                'the samples do not span the month; attest it, or set `gaps: powered-off` if the '
                || 'machines were off'
        end as reason
    from judged
)

select
    source,
    month,
    reason is null as is_covered,
    has_queue and records_gpus as has_queue_data,
    reason
from explained
