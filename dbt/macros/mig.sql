{# A MIG profile as schedulers and exporters spell it: `3g.40gb`, `a100_3g.20gb`, `mig_1g_5gb`. #}
{% macro mig_profile_pattern() -%}
    (?:^|[^a-z0-9])(?:mig.)?(?:\dc.)?([1-7])g[._-]?\d+gb
{%- endmacro %}

{# The part of a GPU that a MIG profile is; null for any other text. The A30 is cut into four, some
   workstation cards too, and the rest into seven. #}
{% macro mig_share(profile, model) -%}
    (
        try_cast(regexp_extract(lower({{ profile }}), '{{ mig_profile_pattern() }}', 1) as integer)
        / if(
            regexp_matches(coalesce({{ model }}, ''), '(?i)(^|[^a-z])a30(\D|$)|rtx.?pro.?6000'), 4, 7
        )
    )
{%- endmacro %}
