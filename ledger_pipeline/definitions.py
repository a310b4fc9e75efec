"""What Dagster loads: the definitions of the ledger in `$COMPUTE_LEDGER_DIR`."""

from ledger_pipeline.defs.assembly import build_definitions
from ledger_pipeline.journal.ledger import Ledger

defs = build_definitions(Ledger.find())
