{{ config(materialized='ephemeral') }}

select
    standing,
    -- Elapsed cannot place a job that lies wholly in a repeated hour, even in the right zone.
    bool_and(coalesce(abs(start_gap) > if(is_steady, 0, 3600), false)) as has_wrong_zone
from {{ ref('int_schedulers__matches') }}
group by standing
