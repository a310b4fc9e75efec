{{ config(materialized='table') }}

with costed as (
    select
        identified.*,
        (sources.options ->> 'cost') = 'billed' as is_billed_basis,
        case
            when is_billed_basis then identified.billed_cost
            when identified.is_amortized then 0
            when identified.role = 'lump' and identified.effective_cost = 0
                then identified.billed_cost
            else identified.effective_cost
        end as cost,
        coalesce(repeats.source, twins.source) is not null as is_repeat
    from {{ ref('int_bills__amortized') }} as identified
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
                costed.role in ('lump', 'money', 'unclear')
                and (costed.is_billed_basis or not costed.is_amortized)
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
    matched.* exclude (role, hours),
    case
        when matched.prepaid_number is not null then 'money'
        when
            matched.role = 'lump'
            and (matched.is_billed_basis or matched.cost = 0 or matched.has_term)
            then 'money'
        else matched.role
    end as role,
    if(
        matched.role in ('used', 'idle'), matched.hours * matched.devices_per_unit, 0
    )::decimal(38, 12) as device_hours,
    matched.devices_per_unit is null
    and matched.role <> 'other'
    and (matched.role in ('used', 'idle') or matched.instance_type is not null) as is_unknown,
    case
        when matched.role = 'other' then 'not-accelerator'
        when matched.role = 'lump' or matched.prepaid_number is not null then 'prepaid-lump'
        when is_unknown or matched.role = 'unclear' or device_hours is null then 'unexplained'
        when matched.role in ('used', 'idle') then 'device-time'
        when matched.role = 'money' then 'device-money'
    end as line_class,
    coalesce(prepaid.from_date::timestamp, matched.usage_start_at) as spread_from_at,
    -- Cash is counted on the day that it is charged.
    coalesce(
        (prepaid.to_date + 1)::timestamp,
        if(
            matched.role = 'lump' and matched.is_billed_basis,
            matched.usage_start_at, matched.usage_end_at
        )
    ) as spread_to_at
from matched
left join {{ source('settings', 'prepaid') }} as prepaid
    on matched.prepaid_number = prepaid.prepaid_number
