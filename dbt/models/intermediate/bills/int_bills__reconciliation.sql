{{ config(materialized='table') }}

-- The reader sums the bill and the lines that it sets aside; the models classify the rest. The
-- two sides meet only here, so a line that is lost or doubled on the way shows as a difference.
with own_currency as (
    select currency from {{ source('settings', 'ledger') }}
),

totals as (
    select
        totals.source,
        totals.billing_month,
        coalesce(totals.currency, own_currency.currency) as billed_in,
        sum(totals.lines) as lines,
        sum(totals.billed_total) as billed_total,
        sum(totals.effective_total) as effective_total,
        sum(totals.other_billed) as other_billed,
        sum(totals.other_effective) as other_effective,
        max(totals.delivered_lines) as delivered_lines,
        bool_or(totals.usage_month = totals.billing_month) as has_own_month
    from {{ ref('int_bills__totals') }} as totals
    cross join own_currency
    group by all
),

kept as (
    select
        lines.source,
        lines.billing_month,
        coalesce(lines.currency, own_currency.currency) as billed_in,
        sum(lines.lines) filter (lines.role <> 'other') as accelerator_lines,
        sum(if(lines.role = 'other', 0, lines.billed_cost)) as accelerator_billed,
        sum(if(lines.role = 'other', 0, lines.effective_cost)) as accelerator_effective,
        sum(lines.billed_cost) filter (lines.role = 'other') as kept_other_billed,
        sum(lines.effective_cost) filter (lines.role = 'other') as kept_other_effective
    from {{ ref('int_bills__lines') }} as lines
    cross join own_currency
    group by all
),

joined as (
    select
        coalesce(totals.source, kept.source) as source,
        coalesce(totals.billing_month, kept.billing_month) as billing_month,
        coalesce(totals.billed_in, kept.billed_in) as billed_in,
        totals.* exclude (source, billing_month, billed_in),
        kept.* exclude (source, billing_month, billed_in)
    from totals
    full join kept
        on
            totals.source = kept.source
            and totals.billing_month = kept.billing_month
            and totals.billed_in = kept.billed_in
),

based as (
    select
        joined.*,
        sources.options ->> 'cost' as cost_basis,
        cost_basis = 'billed' as is_billed
    from joined
    inner join {{ source('settings', 'sources') }} as sources on joined.source = sources.source
)

select
    source,
    billing_month,
    billed_in as currency,
    lines::bigint as lines,
    if(is_billed, billed_total, effective_total)::decimal(38, 9) as bill_total,
    coalesce(if(is_billed, accelerator_billed, accelerator_effective), 0)::decimal(38, 9)
        as accelerator_total,
    (
        coalesce(if(is_billed, other_billed, other_effective), 0)
        + coalesce(if(is_billed, kept_other_billed, kept_other_effective), 0)
    )::decimal(38, 9) as other_total,
    cost_basis,
    billed_total::decimal(38, 9) as billed_total,
    effective_total::decimal(38, 9) as effective_total,
    coalesce(accelerator_lines, 0)::bigint as accelerator_lines,
    coalesce(
        sum(lines) over (partition by source, billing_month) >= delivered_lines, has_own_month
    ) as is_whole
from based
