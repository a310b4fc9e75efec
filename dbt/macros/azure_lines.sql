{# What Azure's lines mean, in its own export and in FOCUS. #}

{# The size that a line states; failing that, the N-series size in its meter or description. #}
{% macro azure_size(service_type, meter, description) -%}
    regexp_replace(coalesce(
        {{ service_type }},
        nullif(regexp_extract({{ meter }}, '(?i)^(standard_)?n(c|cc|d|v|g)\d[\w ]*'), ''),
        nullif(regexp_extract({{ description }}, '(?i)standard_n(c|cc|d|v|g)\d\w*'), ''),
        nullif(trim(regexp_extract({{ description }}, '(?i) - (n(c|cc|d|v|g)\d[\w ]*)', 1)), '')
    ), '(?i) (spot|low priority|capacity unit)$', '')
{%- endmacro %}


{# Other lines name the size of the machine that caused them, as its bandwidth does. Reads the
   columns `instance_type`, `meter`, `description`, `sku`, `unit`, `status` and `is_usage`. #}
{% macro azure_role(category, is_unused) -%}
    {%- set words = "concat_ws(' | ', meter, description, sku)" -%}
    {%- set machine -%}
        concat_ws(' | ', instance_type, meter, if({{ category }} ilike 'virtual machines', {{ words }}, null))
    {%- endset -%}
    {%- set is_sized -%}
        coalesce(
            regexp_matches(instance_type, '(?i)^(standard_)?n(c|cc|d|v|g)\d') or status = 'has-gpus'
            or {{ is_declared_accelerator('instance_type') }}
            or {{ is_declared_accelerator('meter') }}, false
        )
    {%- endset -%}
    {%- set says_gpu = "coalesce(regexp_matches(meter, '(?i)\\bv?gpus?\\b'), false)" -%}
    case
        when
            not {{ says_gpu }} and (
                regexp_matches(
                    {{ category }},
                    '(?i)bandwidth|storage|network|load balancer|backup|monitor|log analytics'
                    || '|defender|security|redis'
                )
                or {{ is_unit_of_data('unit') }}
                or regexp_matches({{ words }}, '(?i)\btokens?\b|data transfer')
                or (
                    instance_type is not null and not {{ is_sized }}
                    and not regexp_matches({{ words }}, '(?i)\bn[cdvg][a-z]*(\d|[ _]?v\d| series)')
                    and not {{ names_a_device(machine) }}
                )
            )
            then 'other'
        when {{ is_unused }} then 'idle'
        when not is_usage then 'money'
        when
            regexp_matches(
                concat_ws(' | ', {{ category }}, {{ words }}),
                '(?i)licen[sc]e|surcharge|management fee|databricks'
            )
            then 'money'
        when
            coalesce(
                {{ category }} ilike 'virtual machines',
                regexp_matches(coalesce(meter, instance_type), '(?i)^(standard_)?n(c|cc|d|v|g)\d')
            )
            then 'used'
        -- A GPU that is billed under a name of its own, and not as a machine.
        when {{ says_gpu }} and not {{ is_sized }} then 'used'
        -- These run machines of their own.
        when
            regexp_matches(
                concat_ws(' | ', {{ category }}, {{ words }}), '(?i)capacity unit|dedicated host'
            )
            then 'used'
        else 'unclear'
    end
{%- endmacro %}
