{{ config(materialized='ephemeral') }}

with azure_sizes as (
    select
        * replace (
            {{ azure_size('instance_type', 'coalesce(meter, description)', 'description') }}
                as instance_type
        ),
        -- Without Azure's own columns, the service may be the one that started the machine.
        case
            when concat(service, description) ilike '%virtual machines licen%'
                then 'Virtual Machines Licenses'
            when description ilike 'virtual machines %' then 'Virtual Machines'
            when instance_type is not null and service ilike 'virtual machines' then service
            when
                meter is null and hours is not null
                and regexp_matches(
                    coalesce(service, 'virtual machine'),
                    '(?i)virtual machine|machine learning|kubernetes|batch'
                )
                and not regexp_matches(concat(description), '(?i)licen[sc]e|surcharge|windows|sql')
                and (instance_type is not null or regexp_matches(description, '(?i)^n[a-z]+\d'))
                then 'Virtual Machines'
            when meter is null and description is not null and not is_unused
                then concat_ws(': ', 'Other', service)
            when regexp_matches(meter, '(?i)^n(c|cc|d|v|g)\d') or is_unused then 'Virtual Machines'
            else service
        end as category
    from {{ ref('stg_focus__charges') }}
    where provider = 'azure'
)

select
    * exclude (category),
    coalesce(description, meter, sku, instance_type) as charge,
    {{ azure_role('category', 'is_unused and is_usage') }} as role
from azure_sizes
