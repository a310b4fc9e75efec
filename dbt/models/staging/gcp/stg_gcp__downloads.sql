{{ config(materialized='ephemeral') }}

with lines as (
    select
        lines.*,
        {{ bill_hours('lines.quantity', 'lines.unit') }} as hours
    from {{ bill_lines_of('gcp-billing') }}
)

select
    source,
    strftime(usage_start_at, '%Y-%m') as usage_month,
    period as billing_month,
    usage_start_at,
    usage_end_at,
    currency,
    meter as sku,
    attributes ->> 'account' as account,
    account as project,  -- noqa: RF04
    false as is_detailed,
    true as is_download,
    replace(coalesce(lower(line_type), 'regular'), ' ', '_') as cost_type,
    json_merge_patch(json_object('service', service), coalesce(attributes, '{}'))::varchar
        as attributes,
    if(hours is null, unit, 'hour') as usage_unit,
    -- A credit's line repeats the usage that it pays for.
    if(operation is null, hours, hours * 0)::decimal(38, 6) as usage_amount,
    if(operation is null, billed_cost, 0)::decimal(38, 6) as cost,
    case
        when status = 'before-credits' then null
        else if(operation is null, 0, billed_cost)
    end::decimal(38, 6) as credits,
    if(operation ilike '%promo%', billed_cost, 0)::decimal(38, 6) as promotions,
    lines,
    case status
        when 'before-credits' then 'before credits: the cost table was downloaded without them'
        when 'after-savings' then 'after savings, among which the report does not show promotions'
    end as download_note
from lines
