{# The part of `amount` that falls on one day, where the amount stands for `whole` microseconds.
   It is a difference of two running totals, so that the days add up to the amount exactly. #}
{% macro share_of_day(amount, whole) -%}
    case
        when microseconds_before = 0 and microseconds_through = {{ whole }} then {{ amount }}
        else if(
            microseconds_through = {{ whole }},
            {{ amount }},
            ({{ amount }}::double * microseconds_through / {{ whole }})::decimal(38, 9)
        ) - ({{ amount }}::double * microseconds_before / {{ whole }})::decimal(38, 9)
    end
{%- endmacro %}


{# Whether two sources' downloads head their times or money differently, so are not copies. #}
{% macro are_of_two_vendors(one, other) -%}
coalesce({{ one }}.headings != {{ other }}.headings, false)
{%- endmacro %}


{# Whether two rows differ in their id, or in columns that both have and no field reads. #}
{% macro differ_in_the_rest(one, other) -%}
coalesce({{ one }}.rest_columns = {{ other }}.rest_columns and {{ one }}.rest_cells != {{ other }}.rest_cells, false)
{%- endmacro %}
