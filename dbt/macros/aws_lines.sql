{# What AWS's lines mean, in its own export and in FOCUS. #}

{# The usage type of a dedicated host or of a Savings Plan has only a family, such as `p3`. #}
{% macro aws_instance_type(usage_type) -%}
    {%- set text = "regexp_replace(lower(" ~ usage_type ~ "), '\\.\\dyr\\w*$', '')" -%}
    coalesce(
        nullif(regexp_extract(
            {{ text }}, '(?::|\bml\.)(?:ml\.)?([a-z][a-z0-9-]*\d[a-z0-9-]*\.[a-z0-9]+)', 1
        ), ''),
        nullif(regexp_extract({{ text }}, ':((?:u-)?[a-z]+\d[a-z0-9-]*)$', 1), ''),
        {{ aws_described_type(usage_type) }}
    )
{%- endmacro %}


{# An accelerator's instance type anywhere in a text. #}
{% macro aws_described_type(text) -%}
    nullif(regexp_extract(
        lower({{ text }}),
        '(?:^|[^a-z0-9])({{ aws_families() }}[a-z0-9-]*\.(?:\d*x?large|medium|metal))', 1
    ), '')
{%- endmacro %}


{# CodeBuild's `g1` stands for `general1`, and has no GPU. #}
{% macro aws_families() -%}
    (?:u-)?(?:(?:p|g|gr)(?:[2-9]|1\d)|(?:cg|eg|eia|trn|inf|dl)\d)
{%- endmacro %}


{# Hours are allowed by usage type, never assumed: many charges repeat an instance's hours.
   Reads the columns `instance_type`, `description`, `service`, `line_type`, `status` and
   `is_usage`. #}
{% macro aws_role(usage_type) -%}
    {%- set sagemaker =
        'train|trspt|trainwarmpool|host|notebk|processing|tsform|asyncinf|cluster|studio\\w*'
    -%}
    {%- set says_gpu = "regexp_matches(" ~ usage_type ~ ", 'GPU|Gpu|(^|[^a-z])gpu')" -%}
    {%- set is_accelerated -%}
        coalesce(
            regexp_matches(instance_type, '^{{ aws_families() }}') or status = 'has-gpus'
            or {{ is_declared_accelerator('instance_type') }}, false
        )
    {%- endset -%}
    case
        when
            not {{ says_gpu }} and not coalesce({{ is_declared_accelerator(usage_type) }}, false)
            and (
                (
                    instance_type is not null and not {{ is_accelerated }}
                    -- Software may be named for a device that its instance lacks.
                    and (
                        {{ aws_says(usage_type, 'softwareusage') }}
                        or not {{ names_a_device("concat_ws(' ', instance_type, description)") }}
                    )
                )
                or regexp_matches(
                    {{ usage_type }},
                    '(?i)bytes|datatransfer|volumeusage|ebs:|timedstorage|requests|tokens'
                )
            )
            then 'other'
        when
            line_type in ('fee', 'savingsplanupfrontfee')
            or regexp_matches({{ usage_type }}, '(?i)capacityblockfee|upfrontfee|prepa(y|id)')
            then 'lump'
        -- The record of a whole capacity reservation, which its used and unused lines repeat.
        when {{ aws_says(usage_type, 'reservation|dedicatedres') }} then 'other'
        when {{ aws_says(usage_type, 'unusedbox|unusedded') }} then 'idle'
        when not is_usage then 'money'
        -- A GPU that is billed under a name of its own, and not as an instance.
        when {{ says_gpu }} and not {{ is_accelerated }} then 'used'
        when instance_type is null then 'unclear'
        when
            {{ aws_says(usage_type, 'hostusage|ebsoptimized|softwareusage|heavyusage') }}
            then 'money'
        -- These charge a fee for an instance that EC2 bills too.
        when
            regexp_matches(
                service,
                '(?i)mapreduce|emr\b|eks\b|ecs\b|pcs\b|kubernetes|container service|parallel comp'
            )
            then 'money'
        -- These run instances of their own.
        when regexp_matches(service, '(?i)gamelift|appstream|workspaces')
            then if({{ usage_type }} ilike '%stopped%', 'money', 'used')
        when
            not regexp_matches(coalesce(service, 'ec2'), '(?i)ec2|elastic compute cloud|sagemaker')
            then 'unclear'
        when {{ aws_says(usage_type, 'boxusage|spotusage|dedicatedusage|hostboxusage') }}
            then 'used'
        when {{ aws_says(usage_type, sagemaker) }} then 'used'
        else 'unclear'
    end
{%- endmacro %}


{% macro aws_says(usage_type, kinds) -%}
    regexp_matches({{ usage_type }}, '(?i)(^|-)({{ kinds }})(:|-ml\.|$)')
{%- endmacro %}
