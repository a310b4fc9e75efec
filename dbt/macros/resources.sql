{# What the setting `gpus_per_unit` says of a resource, whose name may be spelled as the cluster or as
   its exporter does: `habana.ai/gaudi`, `habana_ai_gaudi`, `gres/tpu`. A type after a colon counts
   for nothing. #}
{% macro gpus_per_unit(options, resource) -%}
    (
        select max((declared.value ->> '$')::double)
        from json_each({{ options }} -> 'gpus_per_unit') as declared
        where
            regexp_replace(lower(declared.key), '^gres/|\W|_', '', 'g')
            = regexp_replace(lower({{ resource }}), ':.*|\W|_', '', 'g')
    )
{%- endmacro %}
