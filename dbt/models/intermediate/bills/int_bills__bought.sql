{{ config(materialized='ephemeral') }}

with lines as (
    select
        *,
        list_sum(list_transform(pricing, lambda part: part['quantity'])) as all_quantity,
        list_sum(list_transform(pricing, lambda part: part['cost'])) as all_cost,
        coalesce(len(pricing), 1) as part_count,
        unnest(coalesce(pricing, [null])) as part
    from {{ ref('int_bills__lines') }}
    where role <> 'other' and not is_repeat and (prepaid_number is not null or not is_amortized)
),

parts as (
    select
        source,
        device_model,
        role,
        usage_start_at,
        usage_end_at,
        currency,
        prepaid_number,
        part['commitment'] as commitment,
        try_cast(part['starts'] as timestamp)::date as starts_on,
        (try_cast(part['ends'] as timestamp) - interval 1 second)::date as ends_on,
        coalesce(
            if(bought in ('unsaid', 'reservation'), {{ bought_as("part['model']") }}, null),
            if(bought in ('unsaid', 'on-demand') and commitment is not null, 'reservation', bought)
        ) as way,
        coalesce(part['quantity'] / nullif(all_quantity, 0), 1 / part_count) as hours_share,
        device_hours * hours_share as hours,
        if(bought = 'committed-use', fee_hours * hours_share, null) as fee_hours,
        -- Promotional credits run out, so they are no part of a price.
        (if(prepaid_number is null, effective_cost, cost) + credits)
        * coalesce(part['cost'] / nullif(all_cost, 0), hours_share) as paid,
        coalesce(part['list_cost'], list_cost * hours_share) as listed,
        role = 'money' and device_model is null and (attributes ->> 'provider') = 'gcp' as is_host
    from lines
),

lumps as (
    select
        parts.source,
        parts.device_model,
        prepaid.prepaid_number,
        coalesce(prepaid.from_date, parts.usage_start_at::date) as from_date,
        prepaid.to_date,
        coalesce(prepaid.pattern, 'lump') || ' from '
        || coalesce(prepaid.from_date, parts.usage_start_at::date) as name
    from parts
    left join {{ source('settings', 'prepaid') }} as prepaid
        on parts.prepaid_number = prepaid.prepaid_number
    where parts.role = 'lump' or parts.prepaid_number is not null
    group by all
),

-- Hours that cost nothing within a lump's dates are what the lump paid for.
matched as (
    select
        parts.*,
        (
            select arg_max(lumps, (lumps.to_date is not null, lumps.from_date, lumps.name))
            from lumps
            where
                lumps.source = parts.source
                and coalesce(lumps.device_model = parts.device_model, true)
                and if(
                    parts.role in ('used', 'idle'),
                    parts.paid = 0
                    and parts.usage_start_at::date
                    between lumps.from_date and coalesce(lumps.to_date, '9999-12-31'),
                    lumps.prepaid_number = parts.prepaid_number
                )
        ) as lump
    from parts
)

select
    * exclude (way, lump, hours_share, prepaid_number) replace (
        coalesce(lump['name'], commitment) as commitment,
        if(lump['to_date'] is null, starts_on, lump['from_date']) as starts_on,
        coalesce(lump['to_date'], ends_on) as ends_on
    ),
    if(lump is null, way, 'prepaid') as bought
from matched
where role in ('used', 'idle', 'money')
