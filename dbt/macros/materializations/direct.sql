{# dbt's own materializations build aside, swap, back up and apply grants, which is most of what a
   small model costs. Every stage here starts in an empty database that nobody else reads. #}
{% materialization table, adapter='duckdb' %}
    {{ return(create_directly('table')) }}
{% endmaterialization %}


{% materialization view, adapter='duckdb' %}
    {{ return(create_directly('view')) }}
{% endmaterialization %}


{% macro create_directly(kind) %}
    {% call statement('main') -%}
        create or replace {{ kind }} {{ this }} as (
            {{ compiled_code }}
        )
    {%- endcall %}
    {% do adapter.commit() %}
    {{ return({'relations': [this.incorporate(type=kind)]}) }}
{% endmacro %}
