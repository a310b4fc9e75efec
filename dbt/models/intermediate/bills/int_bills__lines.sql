{{ config(materialized='table') }}

with costed as (
    select
        identified.*,
        (sources.options ->> 'cost') = 'billed' as is_billed_basis,
        if(
            is_billed_basis or (identified.role = 'lump' and identified.effective_cost = 0),
            identified.billed_cost,
            identified.effective_cost
        ) as cost,
        coalesce(repeats.source, twins.source) is not null as is_repeat
    from {{ ref('int_bills__identified') }} as identified
    inner join {{ source('settings', 'sources') }} as sources
        on identified.source = sources.source
    left join {{ ref('int_bills__repeats') }} as repeats
        on
            identified.source = repeats.source
            and identified.billing_month = repeats.billing_month
            and strftime(identified.usage_start_at, '%Y-%m') = repeats.usage_month
    left join {{ ref('int_bills__twins') }} as twins
        on
            identified.source = twins.source
            and {{ bill_account_key('identified.project') }} = twins.account
            and strftime(identified.usage_start_at, '%Y-%m') = twins.usage_month
            and twins.is_whole
),

-- A lump pays for the first matching dates that had not ended when it was charged, so an old
-- entry never swallows a new purchase. Only a refund may come after its dates.
matched as (
    select
        costed.*,
        (
            select
                arg_min(prepaid.prepaid_number, (
                    prepaid.charged_on is null,
                    prepaid.to_date < costed.usage_start_at::date,
                    abs(prepaid.to_date - costed.usage_start_at::date),
                    prepaid.prepaid_number
                ))
            from {{ source('settings', 'prepaid') }} as prepaid
            where
                costed.role in ('lump', 'money')
                and prepaid.source = costed.source
                and lower(costed.charge) glob lower(prepaid.pattern)
                and coalesce(
                    prepaid.charged_on = costed.usage_start_at::date,
                    prepaid.to_date >= costed.usage_start_at::date or costed.cost < 0
                )
        ) as prepaid_number
    from costed
)

select
    matched.* exclude (role, hours, is_billed_basis),
    case
        when matched.prepaid_number is not null then 'money'
        -- Cash is counted on the day that it is charged.
        when matched.role = 'lump' and (matched.is_billed_basis or matched.cost = 0) then 'money'
        else matched.role
    end as role,
    if(
        matched.role in ('used', 'idle'), matched.hours * matched.devices_per_unit, 0
    )::decimal(38, 12) as device_hours,
    matched.devices_per_unit is null
    and matched.role <> 'other'
    and (matched.role in ('used', 'idle') or matched.instance_type is not null) as is_unknown,
    coalesce(prepaid.from_date::timestamp, matched.usage_start_at) as spread_from_at,
    coalesce((prepaid.to_date + 1)::timestamp, matched.usage_end_at) as spread_to_at
from matched
left join {{ source('settings', 'prepaid') }} as prepaid
    on matched.prepaid_number = prepaid.prepaid_number
