"""How the devices were run in the months of a trace, as a table."""

from decimal import Decimal

from ledger_pipeline.decisions.traces import Trace, has_operations
from ledger_pipeline.render import display
from ledger_pipeline.render.display import figure, percent
from ledger_pipeline.render.document import Heading, Part, Table


def operations_parts(trace: Trace, title: str = "Operations") -> list[Part]:
    """Utilisation appears only here, beside the work done, the failures and the waiting."""

    def cell(value: object, is_share: bool = False) -> str:
        if value is None:
            return display.UNKNOWN
        return percent(Decimal(str(value))) if is_share else figure(Decimal(str(value)), 0)

    rows = [
        [
            row["month"],
            *(cell(row[key], True) for key in ("held_share", "busy_share")),
            *(cell(row[k]) for k in ("jobs_completed", "jobs_failed", "queue_delay_p95_seconds")),
        ]
        for row in trace.rows("operations")
    ]
    headings = ["Month", "Inventory held", "Busy while held", "Completed", "Failed"]
    return (
        [Heading(title), Table([*headings, "Worst p95 wait (s)"], rows)]
        if has_operations(trace)
        else []
    )
