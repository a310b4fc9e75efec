{{ config(materialized='table') }}

-- Formats differ in nearly every word, but agree on an account's hours of a device on a day.
with days as (
    select
        lines.source,
        sources.kind = 'gcp-billing' and lines.source not in (
            select downloads.source from {{ source('evidence', 'bill_totals') }} as downloads
        ) as is_matched_by_batch,
        {{ bill_account_key('lines.project') }} as account,
        strftime(lines.usage_start_at, '%Y-%m') as usage_month,
        lines.usage_start_at::date as usage_date,
        coalesce(lines.device_model, lines.instance_type, lines.charge) as device,
        round(sum(lines.hours * coalesce(lines.devices_per_unit, 1)), 3) as hours
    from {{ ref('int_bills__identified') }} as lines
    inner join {{ source('settings', 'sources') }} as sources on lines.source = sources.source
    anti join {{ ref('int_bills__repeats') }} as repeats
        on
            lines.source = repeats.source
            and lines.billing_month = repeats.billing_month
            and strftime(lines.usage_start_at, '%Y-%m') = repeats.usage_month
    where
        lines.role in ('used', 'idle')
        and lines.hours != 0
        and {{ is_in_service('sources', month_of('lines.usage_start_at')) }}
        and (
            select count(*) > 1 from {{ source('settings', 'sources') }}
            where family = 'bill'
        )
    group by all
),

sized as (
    select
        *,
        count(*) over own_month as day_count,
        usage_date = max(usage_date) over own_month as is_last_day
    from days
    window own_month as (partition by source, account, usage_month)
),

pairs as (
    select
        own.source,
        own.account,
        own.usage_month,
        other.source as other_source,
        -- A bill that is still growing may have only a part of its last day.
        count(*) filter (own.hours = other.hours or (own.is_last_day and own.hours < other.hours))
        = min(own.day_count) as is_within,
        count(*) filter (own.hours = other.hours or (other.is_last_day and other.hours < own.hours))
        = min(other.day_count) as is_around
    from sized as own
    inner join sized as other
        on
            own.account = other.account
            and own.usage_date = other.usage_date
            and own.device = other.device
            and own.source != other.source
            and not (own.is_matched_by_batch and other.is_matched_by_batch)
    group by own.source, own.account, own.usage_month, other.source
    having count(*) filter (own.hours = other.hours) * 2 >= count(*)
)

select
    source,
    account,
    usage_month,
    min(other_source) as other_source,
    bool_or(is_within) as is_whole
from pairs
where not is_around or (is_within and other_source < source)
group by all
