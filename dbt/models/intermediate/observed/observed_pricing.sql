{{ config(materialized='table') }}

with lines as (
    select
        *,
        {{ month_of('usage_start_at') }} as period,
        bought in ('on-demand', 'unsaid', 'spot') as is_uncommitted
    from {{ ref('int_bills__bought') }}
),

days as (
    select
        source,
        period,
        device_model,
        bought,
        commitment,
        is_host,
        currency,
        usage_start_at::date as day,
        min(usage_start_at) filter (where hours <> 0 or fee_hours <> 0) as first_at,
        max(usage_end_at) filter (where hours <> 0 or fee_hours <> 0) as last_at,
        min(starts_on) as starts_on,
        max(ends_on) as ends_on,
        sum(hours) filter (where role = 'used') as used_hours,
        sum(coalesce(fee_hours, hours)) as held_hours,
        sum(paid) as paid,
        sum(hours) filter (where role = 'used' and listed is not null) as listed_hours,
        sum(listed) filter (where role = 'used' or (is_host and is_uncommitted)) as listed
    from lines
    -- Licences, refunds and idle capacity are no part of the price of an hour on demand.
    where not is_uncommitted or is_host or (role = 'used' and hours is not null)
    group by all
),

converted as (
    select
        days.*,
        {{ exchange_rate('days.currency', 'days.day') }} as rate
    from days
),

months as (
    select
        source,
        period,
        device_model,
        bought,
        commitment,
        is_host,
        min(first_at) as first_at,
        max(last_at) as last_at,
        min(starts_on) as starts_on,
        max(ends_on) as ends_on,
        sum(used_hours) as used_hours,
        sum(held_hours) as held_hours,
        sum(paid * rate) as paid,
        sum(listed_hours) as listed_hours,
        sum(listed * rate) as listed
    from converted
    group by all
),

-- Google bills the host machine apart. It goes to the devices bought the same way, by their cost.
hosted as (
    select
        *,
        coalesce(listed, paid)
        / nullif(sum(coalesce(listed, paid)) filter (where not is_host) over way, 0) as share,
        coalesce(sum(paid) filter (where is_host) over way * share, 0) as host_paid,
        coalesce(sum(listed) filter (where is_host) over way * share, 0) as host_listed
    from months
    window way as (partition by source, period, bought)
),

-- Its committed use is a fee, and serves whatever runs in the same hour.
served as (
    select
        source,
        period,
        device_model,
        least(
            coalesce(sum(fee_hours), 0),
            coalesce(sum(hours) filter (where role = 'used' and bought <> 'spot'), 0)
        ) as served_hours
    from lines
    group by source, period, device_model, usage_start_at
)

select
    hosted.source,
    hosted.period,
    hosted.device_model,
    hosted.bought,
    hosted.commitment,
    hosted.first_at,
    hosted.last_at,
    hosted.starts_on,
    hosted.ends_on,
    round(if(hosted.bought = 'committed-use', (
        select sum(served.served_hours) from served
        where
            served.source = hosted.source and served.period = hosted.period
            and served.device_model = hosted.device_model
    ), hosted.used_hours), 4) as used_hours,
    round(hosted.held_hours, 4) as held_hours,
    round(hosted.paid + hosted.host_paid, 4) as cost,
    round(hosted.listed_hours, 4) as listed_hours,
    round(hosted.listed + hosted.host_listed, 4) as list_cost
from hosted
inner join {{ source('settings', 'sources') }} as sources on hosted.source = sources.source
where
    not hosted.is_host
    and sources.ownership = 'rented'
    and (hosted.bought = 'prepaid' or {{ is_in_service('sources', 'hosted.period') }})
