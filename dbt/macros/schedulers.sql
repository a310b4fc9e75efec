{# The scheduler models count time in Unix seconds and devices in whole parts, so that sums over
   millions of jobs are exact and quick. Sevenths, eighths and hundredths are all whole. #}
{% macro parts_per_device() %}5040000{% endmacro %}

{% macro to_second(column) %}(epoch_us({{ column }}) // 1000000){% endmacro %}

{% macro from_second(column) %}make_timestamp(({{ column }}) * 1000000){% endmacro %}

{% macro month_of_second(column) %}strftime({{ from_second(column) }}, '%Y-%m'){% endmacro %}

{% macro part_seconds_as_hours(amount) -%}
(({{ amount }}) / ({{ parts_per_device() }} * 3600.0::double))::decimal(38, 9)
{%- endmacro %}

{# A wall time as Unix seconds, by the offset that held some hours before or after it. The two
   differ only around a clock change. #}
{% macro second_by_offset_at(column, hours) -%}
({{ to_second('timezone(zone, ' ~ column ~ ' + to_hours(' ~ hours ~ '))') }} - {{ hours }} * 3600)
{%- endmacro %}

{# One reading of a wall time: in a repeated or skipped hour there are two, by the offset before
   the change (hours = -3) and after it (3). Any other time has one, whatever is asked for. #}
{% macro reading_of(column, hours) -%}
case
    when timezone(zone, to_timestamp({{ second_by_offset_at(column, hours) }})) = {{ column }}
        then {{ second_by_offset_at(column, hours) }}
    when timezone(zone, to_timestamp({{ second_by_offset_at(column, '-(' ~ hours ~ ')') }})) = {{ column }}
        then {{ second_by_offset_at(column, '-(' ~ hours ~ ')') }}
    else {{ second_by_offset_at(column, hours) }}
end
{%- endmacro %}

{# What is left of a model's name without case, punctuation and maker. #}
{% macro folded_model(column) -%}
regexp_replace(upper({{ column }}), '^(NVIDIA|TESLA)[ _-]+(TESLA[ _-]+)?|[ _-]', '', 'g')
{%- endmacro %}
