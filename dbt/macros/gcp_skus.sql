{# What a Google Cloud SKU description means. Each macro takes an SQL expression for the text. #}

{# The device that a description names, from a fixed list; null for any other. #}
{% macro gcp_sku_model(description) -%}
    {%- set models = [
        ('A100 80GB', 'a100\\W*80 ?(gi?b?)?'),
        ('A100 40GB', 'a100'),
        ('H100', 'h100'),
        ('H200', 'h200'),
        ('B200', 'b200'),
        ('RTX PRO 6000', 'rtx (pro 6000|6000 96 ?gb)'),
        ('V100', 'v100'),
        ('P100', 'p100'),
        ('K80', 'k80'),
        ('L4', '(nvidia|tesla|autopilot|usage -|fee -) l4|l4 gpu'),
        ('T4', '(nvidia|tesla|autopilot|usage -|fee -) t4|t4 gpu'),
        ('P4', '(nvidia|tesla|autopilot|usage -|fee -) p4|p4 gpu'),
        ('TPU v5e', '(tpu[ -]?)?v5e'),
        ('TPU v5p', '(tpu[ -]?)?v5p'),
        ('TPU v6e', '(tpu[ -]?)?v6e'),
        ('TPU7x', 'tpu ?7x'),
    ] -%}
    case
    {%- for name, words in models %}
        when {{ gcp_sku_says(description, words) }} then '{{ name }}'
    {%- endfor %}
    end
{%- endmacro %}


{#
    hours    device time and its money; the quantity is already per device
    money    a fee that names a device; its quantity repeats hours that another line has
    host     the processors, memory or disk of an accelerator machine: money only
    unknown  looks like an accelerator, but its device, unit or wording is not known
    unclear  names an accelerator machine's series, and nothing else that is known
    null     anything else

    Hours are allowed by wording, not assumed: a new kind of surcharge must not count them twice.
#}
{% macro gcp_sku_role(description) -%}
    {%- set part = '(cores?|m?cpu|vcpu|ram|memory|ssd|storage)' -%}
    {%- set series = '[ag][2-9](x|plus|ultra|mega|edge)?' -%}
    {%- set host =
        '(' ~ series ~ '|dws defined duration)\\b.*\\b' ~ part
        ~ '|autopilot (accelerator|gpu|[a-z]\\d+ pod)\\b.*\\b' ~ part
    -%}
    {%- set device = 'v\\d[ep]|accelerators?|autopilot [a-z]\\d+' -%}
    {%- set fee = 'commitment|management fee|premium|licen[sc]e|licensing|surcharge' -%}
    {%- set running =
        'running in|attached to|calendar mode|zonal redundancy|gpu for gce usage'
        ~ '|vertex ai: (training/pipelines|online/batch prediction)'
    -%}
    case
        -- H4D machines are scheduled like accelerators but have none.
        when {{ gcp_sku_says(description, 'h4d') }} then null
        when
            {{ gcp_sku_says(description, host) }}
            and not {{ gcp_sku_says(description, 'nvidia|gpu slice') }}
            then 'host'
        when not ({{ gcp_sku_says(description, device) }} or {{ names_a_device(description) }})
        then case
            when not {{ gcp_sku_says(description, series ~ '|dws') }} then null
            when {{ gcp_sku_says(description, fee) }} then 'host'
            else 'unclear'
        end
        when {{ gcp_sku_says(description, fee) }} then 'money'
        -- Shares and bundles of a device are billed in units that are not published.
        when {{ gcp_sku_says(description, 'vgpu|\\d/\\d|([2-9]|\\d\\d) gpu slices?') }} then 'unknown'
        when {{ gcp_sku_model(description) }} is null then 'unknown'
        when {{ gcp_sku_says(description, running) }} then 'hours'
        else 'unknown'
    end
{%- endmacro %}


{# The role of a line that only its machine's type ties to an accelerator. Traffic and persistent
   disks, which are not billed by the hour, are no part of the machine. #}
{% macro gcp_machine_role(description, machine_type, hours) -%}
    case
        when not coalesce(regexp_matches({{ machine_type }}, '^([ag][2-9]x?-|ct\d|tpu)'), false)
            then null
        when {{ gcp_sku_says(description, 'cores?|v?cpu|ram|memory|local (storage|ssd)|licensing') }}
            then 'host'
        when {{ gcp_sku_says(description, 'network(ing)?|ip|nat|pd|hyperdisk') }} then null
        when {{ hours }} is not null then 'unclear'
    end
{%- endmacro %}


{# Whether a device runs on a host whose SKUs say nothing of it: N1's and Cloud Run's. #}
{% macro gcp_has_plain_host(description, model) -%}
    (
        {{ model }} in ('K80', 'P4', 'P100', 'V100', 'T4')
        or {{ gcp_sku_says(description, 'zonal redundancy') }}
    )
{%- endmacro %}


{# Whether an `instance_type` under `accelerators` is the description, or whole words of it. #}
{% macro gcp_sku_is_declared_by(description, instance_type) -%}
    regexp_matches(
        lower({{ description }}),
        '(^|\W)' || replace(regexp_escape(lower({{ instance_type }})), '\*', '.*') || '(\W|$)'
    )
{%- endmacro %}


{% macro gcp_sku_says(description, words) -%}
    regexp_matches(replace({{ description }}, '_', ' '), '(?i)\b({{ words }})\b')
{%- endmacro %}


{# A quantity in hours; null unless its unit is one of time. #}
{% macro gcp_hours(amount, unit) -%}
    ({{ amount }} / case {{ unit }}[1] when 's' then 3600 when 'm' then 60 when 'h' then 1 end)
{%- endmacro %}
