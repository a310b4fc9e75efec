{# The scheduler models count time in Unix seconds and devices in whole parts, so that sums over
   millions of jobs are exact and quick. Sevenths, eighths and hundredths are all whole. #}
{% macro parts_per_device() %}5040000{% endmacro %}

{% macro to_second(column) %}(epoch_us({{ column }}) // 1000000){% endmacro %}

{% macro from_second(column) %}make_timestamp(({{ column }}) * 1000000){% endmacro %}

{% macro month_of_second(column) %}strftime({{ from_second(column) }}, '%Y-%m'){% endmacro %}

{# A row for each month that a span of Unix seconds touches. #}
{% macro each_month_of(start, until) -%}
strftime(unnest(generate_series(
    date_trunc('month', {{ from_second(start) }}),
    {{ from_second('greatest(' ~ until ~ ' - 1, ' ~ start ~ ')') }},
    interval 1 month
)), '%Y-%m')
{%- endmacro %}

{% macro part_seconds_as_hours(amount) -%}
(({{ amount }}) / ({{ parts_per_device() }} * 3600.0::double))::decimal(38, 9)
{%- endmacro %}

{# The seconds to add to a wall time in `timezone`, by the offset that held some hours from it. #}
{% macro shift_near(column, hours) -%}
{%- set moved = column ~ ' + to_hours(' ~ hours ~ ')' -%}
date_diff('second', {{ moved }}, timezone(timezone, {{ moved }})::timestamp)
{%- endmacro %}

{% macro is_reading(column, hours) -%}
(timezone(timezone, ({{ column }} + to_seconds({{ shift_near(column, hours) }}))::timestamptz) = {{ column }})
{%- endmacro %}

{# The two readings of a wall time, in Unix seconds: by the offsets before and after it. They
   differ only in an hour that a clock change repeats or skips. #}
{% macro readings_of(column) -%}
{%- set only = to_second('timezone(timezone, ' ~ column ~ ')') -%}
case
    when {{ is_reading(column, -3) }} = {{ is_reading(column, 3) }}
        then [
            {{ to_second(column) }} + {{ shift_near(column, -3) }},
            {{ to_second(column) }} + {{ shift_near(column, 3) }}
        ]
    else [{{ only }}, {{ only }}]
end
{%- endmacro %}

{# No job waits for half a year. Its record is an orphan, or has a wrong date. #}
{% macro longest_wait_seconds() -%}
15552000
{%- endmacro %}

{# Names a few of a group's jobs: `job 7`, or `jobs 1, 2, 3 and 4 more`. #}
{% macro some_jobs(job_id) -%}
case when count(distinct {{ job_id }}) = 1 then 'job ' else 'jobs ' end
|| array_to_string(min(distinct {{ job_id }}, 3), ', ')
|| case
    when count(distinct {{ job_id }}) > 3
        then ' and ' || (count(distinct {{ job_id }}) - 3) || ' more'
    else ''
end
{%- endmacro %}

{# What is left of a model's name without case, punctuation and maker. #}
{% macro folded_model(column) -%}
regexp_replace(upper({{ column }}), '^(NVIDIA|TESLA)[ _-]+(TESLA[ _-]+)?|[ _-]', '', 'g')
{%- endmacro %}
