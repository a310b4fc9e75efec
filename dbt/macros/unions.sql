{# All the rows of these models, matched by column name. #}
{% macro union_of(models) -%}
    {%- for name in models -%}
        select * from {{ ref(name) }}{{ '\nunion all by name\n' if not loop.last }}
    {%- endfor -%}
{%- endmacro %}


{# The rows of `int_FAMILY__PART` for each of these families. #}
{% macro union_of_families(part, families) -%}
    {%- set models = [] -%}
    {%- for family in families -%}
        {%- set _ = models.append('int_' ~ family ~ '__' ~ part) -%}
    {%- endfor -%}
    {{ union_of(models) }}
{%- endmacro %}


{# The rows of every `stg_BILLER__PART`. Jinja cannot list files, so ledger_pipeline/warehouse/project.py
   names the staging models in a variable. Without it, as under a linter, `example` stands for all. #}
{% macro union_of_billers(part, example) -%}
    {%- set staged = (var('staging_models', example) | string).split() -%}
    {%- set models = [] -%}
    {%- for name in staged if name.endswith('__' ~ part) -%}
        {%- set _ = models.append(name) -%}
    {%- endfor -%}
    {{ union_of(models or [example]) }}
{%- endmacro %}
