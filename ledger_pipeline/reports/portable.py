"""`LEDGER.md`, the portable ledger: three sections that read without this product."""

from collections import Counter
from itertools import chain

from ledger_pipeline.render import display
from ledger_pipeline.render.document import Table
from ledger_pipeline.render.markdown import escape, grid
from ledger_pipeline.reports.breakdowns import LEDGER_LINES
from ledger_pipeline.reports.contents import NO_DECISION, NO_HOURS, SYNTHETIC, Report, Row
from ledger_pipeline.trigger.verdict import describe_history

LEDGER_HEADINGS = (
    "Date",
    "Milestone / project",
    "Node",
    "Purpose",
    "Device-hours",
    "Spend",
    "Notes",
)
ROLLUP_HEADINGS = ("Month", "Owned hours", "Rented hours", "Rented spend", "Running count", "Notes")

_MOST_NOTES = 3
_FIGURES = {"Device-hours", "Spend", *ROLLUP_HEADINGS[1:5]}


def render(report: Report) -> bytes:
    is_api_only = report.settings["is_api_only"]
    blocks = [
        f"# Compute ledger: {escape(report.settings['fleet'])}",
        *([f"**{SYNTHETIC}**"] if report.settings["is_synthetic"] else []),
        *report.scope,
        f"Written from the journal as of {report.head['as_of']}; every run replaces this file. "
        f"Days and months are UTC, and money is in {report.currency}.",
        "## 1. Ledger Table",
        *([NO_HOURS] if is_api_only else _ledger_table(report)),
        "## 2. Monthly Rollup",
        *([NO_DECISION] if is_api_only else _rollup(report)),
        "## 3. Purchase Trigger",
        *([NO_DECISION] if is_api_only else _trigger(report)),
        "---",
        f"Journal head: `{report.head['checkpoint']}`",
    ]
    return ("\n\n".join(blocks) + "\n").encode()


def _ledger_table(report: Report) -> list[str]:
    lines = report.rows(LEDGER_LINES)
    for line in lines:
        line["notes"] = _notes(line) if any(line["notes"]) else []
    summed = (line["notes"][:_MOST_NOTES] for line in lines if line["summed_rows"])
    uses = Counter(chain.from_iterable(summed))
    shared = {note: n for n, note in enumerate((k for k, count in uses.items() if count > 1), 1)}
    rows = [_ledger_cells(line, shared, report.currency) for line in lines]
    table = grid(Table(LEDGER_HEADINGS, rows, _FIGURES))
    if any(line["summed_rows"] for line in lines):
        said = "\n".join(f"- Note {number}: {escape(note)}" for note, number in shared.items())
        meaning = "A row dated by its month sums that month's daily rows from one source."
        return [meaning, table, *filter(None, [said])]
    return [table] if lines else [table, "No rows yet."]


def _notes(line: Row) -> list[str]:
    """Each day joins its own notes, so the days of a sum would say the same things again."""
    notes = [note for note in line["notes"] if note]
    if line["summed_rows"]:
        notes = list(dict.fromkeys(part for note in notes for part in note.split("; ")))
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [display.counted(len(notes) - _MOST_NOTES, "other note")]
    return notes


def _ledger_cells(line: Row, shared: dict[str, int], currency: str) -> list[str]:
    notes = [
        f"note {shared[n]}" if line["summed_rows"] and n in shared else n for n in line["notes"]
    ]
    return [
        line["day"],
        line["project"],
        f"{line['ownership']}, {line['node_class']}",
        line["purpose"],
        display.clocked_hours(line["wall_hours"], line["busy_hours"]),
        display.money(line["spend"], currency),
        (
            "; ".join(
                [
                    *([f"from {line['source']}"] if line["summed_rows"] else []),
                    *notes,
                    *_asides(line, currency),
                ]
            )
        ),
    ]


def _asides(row: Row, currency: str) -> list[str]:
    """Figures that have no column of their own."""
    asides = []
    if row["idle_hours"]:
        asides.append(f"{display.hours(row['idle_hours'])} reserved hours unused")
    if row["credits"]:
        asides.append(f"after {display.money(row['credits'], currency)} of promotional credits")
    if row.get("queued_hours"):
        asides.append(f"{display.hours(row['queued_hours'])} device-hours queued")
    return asides


def _rollup(report: Report) -> list[str]:
    rows = [
        [
            month["month"],
            *display.month_figures(month, report.currency),
            str(month["running_count"]),
            _month_notes(month, report.currency),
        ]
        for month in report.months
    ]
    return [grid(Table(ROLLUP_HEADINGS, rows, _FIGURES))]


def _month_notes(month: Row, currency: str) -> str:
    # The rollup's own notes speak of an open month, and of one that sums both clocks.
    notes = [
        "incomplete" if month["state"] == "incomplete" else None,
        month["portable_notes"],
        f"{month['clocks'][0]} hours" if len(month["clocks"]) == 1 else None,
        *_asides(month, currency),
    ]
    return "; ".join(filter(None, notes))


def _trigger(report: Report) -> list[str]:
    verdict = report.verdict
    facts = [
        *([f"Rule: {verdict.rule}."] if verdict.rule else []),
        *report.peaks,
        f"**{verdict.sentence}**",
        *verdict.caveats,
        verdict.permits,
    ]
    blocks = ["\n".join(f"- {fact}" for fact in facts)]
    if len(verdict.triggers) > 1:
        history = describe_history(verdict.triggers, report.currency)
        blocks += ["Every trigger committed:", "\n".join(f"- {escape(line)}" for line in history)]
    return blocks
