select
    fired_since,
    trigger_seq,
    max(month) as last_month,
    max(answered_by) as answered_by,
    last(reconstructed_share order by month) as reconstructed_share
from {{ ref('trigger_evaluations') }}
where fired_since is not null
group by all
order by fired_since
