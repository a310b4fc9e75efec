{# What `A100`, `a100_80gb` and `NVIDIA A100-SXM4-80GB` have in common; null if it is not clear. #}
{% macro telemetry_model_family(model) -%}
    nullif(regexp_extract(
        regexp_replace(lower({{ model }}), 'nvidia|tesla|[rg]tx|[^a-z0-9]', ' ', 'g'),
        '\b([a-z]{1,2}\d+|\d{3,})',
        1
    ), '')
{%- endmacro %}

{# The source whose rows carry an observer's busy time. A scheduler on billed machines has no rows
   of its own, so there it is the bill. #}
{% macro telemetry_observers() -%}
    select
        observers.source,
        coalesce(observed.billed_by, observed.source) as carrier,
        observers.since_month,
        observers.until_month
    from {{ source('settings', 'sources') }} as observers
    inner join {{ source('settings', 'sources') }} as observed on observers.observes = observed.source
{%- endmacro %}
