{{ config(materialized='ephemeral') }}

-- A long line leaves every month that it touches in doubt, but a lump only its own.
with touched as (
    select
        * exclude (month),
        {{ each_month_of(
            to_second('usage_start_at'), to_second("if(role = 'lump', null, usage_end_at)")
        ) }} as month
    from {{ ref('int_bills__counted') }}
    where is_unknown or role = 'lump' or line_class = 'unexplained'
),

doubted as (
    select
        source,
        month,
        billed_in,
        case
            when is_unknown then 'unknown-accelerator'
            when role = 'lump' then 'unspread-lump'
            else 'unclear-hours'
        end as code,
        if(is_unknown, coalesce(instance_type, charge), charge) as name,
        sum(cost) as cost
    from touched
    where is_unknown or device_model is not null or cost is distinct from 0
    group by all
),

named as (
    select
        source,
        month,
        code,
        string_agg(
            coalesce(name, 'no name') || ' ('
            || coalesce(cost::decimal(38, 2) || ' ' || billed_in, 'no cost given') || ')',
            ', ' order by name, billed_in
        ) as names
    from doubted
    group by all
),

wordings (code, severity, opening, closing) as (
    values
    (
        'unknown-accelerator', 'unresolved', 'unknown accelerator ',
        ': its hours are not counted until `accelerators` declares it'
    ),
    (
        'unspread-lump', 'unresolved', 'prepaid lump ',
        ' is left out until `prepaid` gives its dates'
    ),
    (
        'unclear-hours', 'gap', 'the money of ',
        ' is counted, but unexplained: its usage type or unit does not show device-hours; declare '
        || 'it under `accelerators` (`count: 0` if it is none), or log any that are missing and '
        || 'attest the month'
    )
)

-- A bill's own names give away device models, which the portable ledger must not.
select
    named.source,
    named.month,
    named.code,
    wordings.severity,
    wordings.opening || named.names || wordings.closing as message,
    wordings.opening || '{{ withheld_names() }}' || wordings.closing as portable_message
from named
inner join wordings on named.code = wordings.code
