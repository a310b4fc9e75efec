{# A MIG profile as schedulers and exporters spell it: `3g.40gb`, `a100_3g.20gb`, `mig_1g_5gb`. #}
{% macro mig_profile_pattern() -%}
    (?:^|[^a-z0-9])(?:mig.)?(?:\dc.)?([1-7])g[._-]?\d+gb
{%- endmacro %}

{% macro is_mig(profile) -%}
    coalesce(regexp_matches(lower({{ profile }}), '{{ mig_profile_pattern() }}'), false)
{%- endmacro %}

{# The part of a GPU that a MIG profile is, for every kind of source. The model says into how many
   slices the GPU is cut; failing that the profile does, unless cards of several sizes have it.
   Null for those, and for any other text. #}
{% macro mig_share(profile, model) -%}
    {%- set by_model = [
        ('(^|[^a-z])a30([^0-9]|$)|(rtx|pro).?6000', 4),
        ('pro.?(5000|4500)', 2),
        ('(^|[^a-z])g?[abh](20|[1238]00)([^0-9]|$)', 7),
    ] -%}
    {%- set by_profile = [('1g.?6gb|2g.?12gb|4g.?24gb|4g.?96gb', 4), ('1g.?24gb|2g.?48gb', 'null')] -%}
    (
        try_cast(regexp_extract(lower({{ profile }}), '{{ mig_profile_pattern() }}', 1) as integer)
        / case
            {% for pattern, slices in by_model -%}
                when regexp_matches(lower({{ model }}), '{{ pattern }}') then {{ slices }}
            {% endfor -%}
            {% for pattern, slices in by_profile -%}
                when regexp_matches(lower({{ profile }}), '{{ pattern }}') then {{ slices }}
            {% endfor -%}
            else 7
        end
    )
{%- endmacro %}
