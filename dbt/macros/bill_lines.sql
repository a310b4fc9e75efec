{# What a bill's words mean. AWS's and Azure's rules serve their own exports and FOCUS alike. #}

{# A quantity in hours, or null if its unit is no plain unit of time. #}
{% macro bill_hours(quantity, unit) -%}
    (case
        when regexp_matches({{ unit }}, '(?i)[kmgt]i?b|byte|cpu|core|memory|iops') then null
        when regexp_matches({{ unit }}, '(?i)hour|hrs?\b|\bh\b|hora|heure|stunde') then {{ quantity }}
        when regexp_matches({{ unit }}, '(?i)min') then {{ quantity }} / 60
        when regexp_matches({{ unit }}, '(?i)sec|\bs\b') then {{ quantity }} / 3600
        when regexp_matches({{ unit }}, '(?i)day') then {{ quantity }} * 24
    end)::decimal(38, 12)
{%- endmacro %}


{# The 100 in `100 Hours`. #}
{% macro bill_unit_block(unit) -%}
    coalesce(try_cast(regexp_extract({{ unit }}, '^\d{1,9}\b') as integer), 1)
{%- endmacro %}


{# One spelling for `Standard_NC24ads_A100_v4`, `NC24ads A100 v4` and `ml.g5.xlarge`'s kin. #}
{% macro catalogue_key(name) -%}
    regexp_replace(lower({{ name }}), '^(standard[ _]|ml\.)|[ _]', '', 'g')
{%- endmacro %}


{# One kind's `bill_lines` as `lines`, each with its row of `sources`. #}
{% macro bill_lines_of(kind) -%}
    {{ source('evidence', 'bill_lines') }} as lines
    inner join {{ source('settings', 'sources') }} as sources on lines.source = sources.source
    where sources.kind = '{{ kind }}'
{%- endmacro %}


{# A staging model's first columns, from a row of `bill_lines` with its `charge`. The reader adds
   tags and the like to the attributes only where settings name them. `otherwise` is how a line
   was bought when nothing on it says. #}
{% macro bill_line_labels(otherwise='unsaid') -%}
    source,
    period as billing_month,
    usage_start_at,
    usage_end_at,
    account as project,
    json_merge_patch(
        json_object(
            'account', account, 'service', service, 'region', region, 'provider', provider,
            'instance_type', instance_type, 'charge', charge
        ),
        coalesce(attributes, '{}')
    )::varchar as attributes,
    charge,
    pricing,
    coalesce(
        {{ bought_as("concat_ws(' ', line_type, status)") }},
        {{ bought_as_charged('charge') }},
        '{{ otherwise }}'
    ) as bought
{%- endmacro %}


{# The way of buying that a line's type or pricing model names. #}
{% macro bought_as(words) -%}
    case
        when regexp_matches({{ words }}, '(?i)savings ?plan|spend') then 'savings-plan'
        when regexp_matches({{ words }}, '(?i)reserv|rifee|discountedusage|commit|prepaid')
            then 'reservation'
        when regexp_matches({{ words }}, '(?i)spot|dynamic') then 'spot'
        when regexp_matches({{ words }}, '(?i)on.?demand|standard') then 'on-demand'
    end
{%- endmacro %}


{# Google's scheduled capacity has prices of its own, as spot capacity does. #}
{% macro bought_as_charged(charge) -%}
    case
        when {{ charge }} ilike 'commitment%' then 'committed-use'
        when regexp_matches({{ charge }}, '(?i)spot|preemptible|low priority|\bdws\b|calendar mode')
            then 'spot'
    end
{%- endmacro %}


{# A dedicated host's usage type has only a family, such as `p3`. #}
{% macro aws_instance_type(usage_type) -%}
    coalesce(
        nullif(regexp_extract(
            lower({{ usage_type }}), '(?::|\bml\.)(?:ml\.)?([a-z][a-z0-9-]*\d[a-z0-9-]*\.[a-z0-9]+)', 1
        ), ''),
        nullif(regexp_extract(lower({{ usage_type }}), ':((?:u-)?[a-z]+\d[a-z0-9-]*)$', 1), '')
    )
{%- endmacro %}


{# Hours are allowed by usage type, never assumed: many charges repeat an instance's hours. #}
{% macro aws_role(usage_type, service, is_usage) -%}
    {%- set sagemaker =
        'train|trspt|trainwarmpool|host|notebk|processing|tsform|asyncinf|cluster|studio\\w*'
    -%}
    case
        when {{ aws_says(usage_type, 'capacityblockfee') }} then 'lump'
        -- The record of a whole capacity reservation, which its used and unused lines repeat.
        when {{ aws_says(usage_type, 'reservation|dedicatedres') }} then 'other'
        when {{ aws_says(usage_type, 'unusedbox|unusedded') }} then 'idle'
        when not {{ is_usage }} then 'money'
        -- A GPU that is billed under a name of its own, and not as an instance.
        when {{ aws_instance_type(usage_type) }} is null and contains({{ usage_type }}, 'GPU')
            then 'used'
        when not regexp_matches(
            coalesce({{ service }}, 'ec2'), '(?i)ec2|elastic compute cloud|sagemaker'
        ) then 'money'
        when {{ aws_says(usage_type, 'boxusage|spotusage|dedicatedusage|hostboxusage') }}
            then 'used'
        when {{ aws_says(usage_type, sagemaker) }} then 'used'
        when {{ aws_says(usage_type, 'hostusage|ebsoptimized|softwareusage|heavyusage') }}
            then 'money'
        when {{ aws_instance_type(usage_type) }} is null then 'money'
        else 'unclear'
    end
{%- endmacro %}


{% macro aws_says(usage_type, kinds) -%}
    regexp_matches({{ usage_type }}, '(?i)(^|-)({{ kinds }})(:|-ml\.|$)')
{%- endmacro %}


{# The size that a line states; failing that, the N-series size in its meter or description. #}
{% macro azure_size(service_type, meter, description) -%}
    regexp_replace(coalesce(
        {{ service_type }},
        nullif(regexp_extract({{ meter }}, '(?i)^(standard_)?n(c|cc|d|v|g)\d[\w ]*'), ''),
        nullif(regexp_extract({{ description }}, '(?i)standard_n(c|cc|d|v|g)\d\w*'), ''),
        nullif(trim(regexp_extract({{ description }}, '(?i) - (n(c|cc|d|v|g)\d[\w ]*)', 1)), '')
    ), '(?i) (spot|low priority)$', '')
{%- endmacro %}


{# Other lines name the size of the machine that caused them, as its bandwidth does. #}
{% macro azure_role(size, category, meter, is_usage, is_unused, is_declared) -%}
    case
        when
            regexp_matches({{ meter }}, '(?i)\bv?gpus?\b')
            and coalesce({{ category }}, '') not ilike 'virtual machine%'
            then if({{ is_usage }}, 'used', 'money')
        when not coalesce(
            regexp_matches({{ size }}, '(?i)^(standard_)?n(c|cc|d|v|g)\d') or {{ is_declared }}, false
        ) then 'other'
        when {{ category }} ilike 'virtual machine% licen%' then 'money'
        when {{ is_usage }} and coalesce({{ category }}, '') not ilike 'virtual machines'
            then 'other'
        when {{ is_unused }} then 'idle'
        when {{ is_usage }} then 'used'
        else 'money'
    end
{%- endmacro %}


{% macro is_declared_accelerator(name) -%}
    {{ catalogue_key(name) }} in (
        select {{ catalogue_key('declared.instance_type') }}
        from {{ source('settings', 'accelerators') }} as declared
        where declared.is_declared
    )
{%- endmacro %}


{# The piece of `amount` between two fractions of a line. The pieces add up to it exactly. #}
{% macro piece_of(amount, lower, upper) -%}
    (
        if({{ upper }} = 1, {{ amount }}, ({{ amount }} * {{ upper }})::decimal(38, 9))
        - ({{ amount }} * {{ lower }})::decimal(38, 9)
    )
{%- endmacro %}


{# One spelling for an account that has lost its leading zeros, or is written as a path. #}
{% macro bill_account_key(account) -%}
    nullif(regexp_replace(lower({{ account }}), '^(.*/)?0*', ''), '')
{%- endmacro %}
