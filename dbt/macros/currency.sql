{# Ledger currency per unit of `currency` on `day`. It is 1 for the ledger's own currency or for
   none, and null when `rates` has no rate that early: the caller raises a `fault` notice then.
   Qualify both arguments with their table, or the subquery's own columns shadow them. #}
{% macro exchange_rate(currency, day) -%}
    case
        when coalesce(
            {{ currency }} = (select own.currency from {{ source('settings', 'ledger') }} as own),
            true
        ) then 1
        else (
            select arg_max(dated.rate, dated.from_date)
            from {{ source('settings', 'rates') }} as dated
            where dated.currency = {{ currency }} and dated.from_date <= {{ day }}
        )
    end
{%- endmacro %}
