{# What `A100`, `a100_80gb` and `NVIDIA A100-SXM4-80GB` have in common; null if it is not clear. #}
{% macro telemetry_model_family(model) -%}
    nullif(regexp_extract(
        regexp_replace(lower({{ model }}), 'nvidia|tesla|[rg]tx|[^a-z0-9]', ' ', 'g'),
        '\b([a-z]{1,2}\d+|\d{3,})',
        1
    ), '')
{%- endmacro %}
