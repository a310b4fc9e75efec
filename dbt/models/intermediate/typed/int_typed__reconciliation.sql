{{ config(materialized='ephemeral') }}

-- A rental that crosses into another month is a line of each, with that month's share.
select
    counted.source,
    counted.month as billing_month,
    counted.currency,
    count(distinct counted.row_key || counted.occurrence) as lines,
    sum(counted.spend)::decimal(38, 9) as bill_total,
    sum(if(counted.is_other, 0, counted.spend))::decimal(38, 9) as accelerator_total,
    sum(if(counted.is_other, counted.spend, 0))::decimal(38, 9) as other_total,
    'billed' as cost_basis,
    bill_total as billed_total,
    bill_total as effective_total,
    count(distinct counted.row_key || counted.occurrence)
    filter (where counted.is_other is not true) as accelerator_lines
from {{ ref('int_typed__counted') }} as counted
inner join {{ source('settings', 'sources') }} as sources on counted.source = sources.source
where
    json_exists(sources.options, 'only')
    and counted.counted_under is null
    and not counted.is_in_another_file
    and counted.spend is not null
group by counted.source, counted.month, counted.currency
