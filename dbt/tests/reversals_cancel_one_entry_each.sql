select reverses
from {{ ref('ledger_entries') }}
where reverses is not null
group by reverses
having count(*) > 1
