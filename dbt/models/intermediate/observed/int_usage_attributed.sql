{{ config(materialized='table') }}

with kinds as (
    select distinct
        source,
        project,
        node_class,
        device_model,
        attributes
    from {{ ref('int_usage_counted') }}
),

conditions_met as (
    select
        kinds.*,
        patterns.rule_number,
        count(distinct patterns.attribute) as condition_count
    from kinds
    inner join {{ source('settings', 'rule_patterns') }} as patterns
        on lower(
            case patterns.attribute
                when 'source' then kinds.source
                when 'project' then kinds.project
                when 'model' then kinds.device_model
                when 'node_class' then kinds.node_class
                else {{ attribute_of('kinds.attributes', 'patterns.attribute') }}
            end
        ) glob lower(patterns.pattern)
    group by all
),

matches as (
    select conditions_met.* exclude (condition_count)
    from conditions_met
    inner join {{ source('settings', 'rules') }} as rules
        on
            conditions_met.rule_number = rules.rule_number
            and conditions_met.condition_count = rules.condition_count
    union all by name
    select
        kinds.*,
        rules.rule_number
    from kinds
    inner join {{ source('settings', 'rules') }} as rules on rules.condition_count = 0
),

first_matches as (
    select
        * exclude (rule_number),
        min(rule_number) as rule_number,
        min(rule_number) filter (
            where rule_number in (select rule_number from {{ ref('int_project_renames') }})
        ) as rename_number
    from matches
    group by all
),

labelled as (
    select
        counted.* exclude (attributes, project, purpose),
        coalesce(rules.project, renames.project, counted.project) as project,
        coalesce(counted.purpose, rules.purpose, 'unclassified') as purpose
    from {{ ref('int_usage_counted') }} as counted
    left join first_matches
        on
            counted.source = first_matches.source
            and counted.project = first_matches.project
            and counted.node_class is not distinct from first_matches.node_class
            and counted.device_model is not distinct from first_matches.device_model
            and counted.attributes is not distinct from first_matches.attributes
    -- What a person typed needs no rule, but for one about its project.
    left join {{ source('settings', 'rules') }} as rules
        on
            first_matches.rule_number = rules.rule_number
            and (
                not (counted.is_typed and counted.purpose is not null)
                or rules.rule_number in (
                    select patterns.rule_number
                    from {{ source('settings', 'rule_patterns') }} as patterns
                    where patterns.attribute = 'project'
                )
            )
    -- A project's new name reaches all its rows, whichever rule gave them their purpose.
    left join {{ source('settings', 'rules') }} as renames
        on first_matches.rename_number = renames.rule_number
)

select
    {{ usage_labels() }},
    sum(wall_hours) as wall_hours,
    sum(busy_hours) as busy_hours,
    sum(idle_hours) as idle_hours,
    sum(spend) as spend,
    sum(credits) as credits,
    -- Lines that name no money are priced apart from those that do.
    sum(coalesce(wall_hours, busy_hours) + coalesce(idle_hours, 0))
    filter (where spend is null) as unpriced_hours,
    nullif(array_to_string(list_sort(list_distinct(list(notes))), '; '), '') as notes
from labelled
where not is_typed
group by all

union all by name

select
    * exclude (is_typed),
    if(spend is null, coalesce(wall_hours, busy_hours) + coalesce(idle_hours, 0), null)
        as unpriced_hours
from labelled
where is_typed
