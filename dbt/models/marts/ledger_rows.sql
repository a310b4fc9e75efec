select entries.* exclude (seq, recorded_at, reverses, reason)
from {{ ref('ledger_entries') }} as entries
anti join {{ ref('ledger_entries') }} as reversals on entries.entry_id = reversals.reverses
where entries.reverses is null
