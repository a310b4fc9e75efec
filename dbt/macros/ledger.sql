{# The month of a date or time, spelled so that months sort and compare as text. #}
{% macro month_of(moment) -%}
strftime({{ moment }}, '%Y-%m')
{%- endmacro %}

{% macro first_day_of(month) -%}
({{ month }} || '-01')::date
{%- endmacro %}

{# Whether a month lies between the `since_month` and `until_month` of a source or node. #}
{% macro is_in_service(owner, month) -%}
({{ month }} between {{ owner }}.since_month and {{ owner }}.until_month)
{%- endmacro %}

{# Whether a source can show jobs waiting for a device. #}
{% macro has_queue(source) -%}
({{ source }}.family = 'scheduler' or {{ source }}.kind = 'kubernetes')
{%- endmacro %}

{# Those of these notes that are not null, as one; null if there are none. #}
{% macro joined_notes(notes) -%}
nullif(concat_ws('; ', {{ notes }}), '')
{%- endmacro %}

{# Unknown is never zero, so a sum with an unknown part is unknown. #}
{% macro sum_if_all_known(column) -%}
if(count({{ column }}) = count(*), sum({{ column }}), null)
{%- endmacro %}

{# What stands for a bill's own names in the portable ledger. #}
{% macro withheld_names() %}(named in ledger.html){% endmacro %}

{# The columns that say whose usage a row is, and of what. #}
{% macro usage_labels() -%}
source, usage_date, project, ownership, node_class, device_model, purpose
{%- endmacro %}

{# One value of a JSON object, by a key that may hold dots, slashes or quotes. #}
{% macro attribute_of(attributes, name) -%}
json_extract_string({{ attributes }}, '/' || replace(replace({{ name }}, '~', '~0'), '/', '~1'))
{%- endmacro %}

{# How a NOT-RUN row's notes name one line of the inventory, without its hosts or model. #}
{% macro node_mark(node) -%}
('node ' || {{ node }}.node_id)
{%- endmacro %}
