select
    rules.rule_number,
    rules.project,
    lower(patterns.pattern) as pattern
from {{ source('settings', 'rules') }} as rules
inner join {{ source('settings', 'rule_patterns') }} as patterns
    on rules.rule_number = patterns.rule_number
where rules.project is not null and rules.condition_count = 1 and patterns.attribute = 'project'
