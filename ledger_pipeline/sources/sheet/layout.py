"""Which columns of a file hold which fields: the ledger's own headings, or those in `map`."""

from collections.abc import Collection

from ledger_pipeline.core.errors import LedgerError, Problem
from ledger_pipeline.files.saved import SavedFile
from ledger_pipeline.files.table import Table, read_table
from ledger_pipeline.files.text import folded
from ledger_pipeline.settings.sheets import DURATIONS, FIELDS, Sheet

ATTRIBUTE = "attribute:"
"""Leads the field name of a column that is read because a rule or `project_from` names it."""
ONLY = "only:"
"""Leads that of a column that `only` looks at."""
UNMAPPED_DEVICES = "unmapped devices"

_ONLY_BY_MAP = (
    "id",
    "start",
    "end",
    "devices",
    *(key for key in DURATIONS if key != "device_hours"),
)
# In a vendor's download these words mean other things: prepaid money, and a neural network.
_NOT_A_VENDORS = ("credits", "model")
_LABELS = ("project", "node", "purpose", "notes")
_KNOWN_ATTRIBUTES = ("source", "project", "model", "node_class")


def read_sheet(file: SavedFile, sheet: Sheet, attributes: Collection[str] = ()) -> Table:
    wanted = _headings(sheet)
    if "devices" not in wanted:
        wanted[UNMAPPED_DEVICES] = list(FIELDS["devices"])
    for attribute in set(attributes) - set(_KNOWN_ATTRIBUTES):
        wanted[ATTRIBUTE + attribute] = [attribute.removeprefix("tag:")]
    selecting = {ONLY + heading: [heading] for heading in sheet.only or {}}
    required = [*_required(sheet, wanted), *selecting]
    if ATTRIBUTE + str(sheet.project_from) in wanted:
        required.append(ATTRIBUTE + str(sheet.project_from))
    try:
        return read_table(
            file,
            wanted | selecting,
            required,
            with_units=("date", "device_hours", "spend", "credits"),
            may_omit=("notes",),
            keep_problems=True,
        )
    except LedgerError as error:
        if error.code is not Problem.NO_TABLE:
            raise
        raise LedgerError(
            f"{error.cause}. What was posted stands. Mend the file, name its columns with `map` "
            "and `defaults`, or leave it out of `path`",
            file=error.file,
            line=error.line,
        ) from None


def duration_field(sheet: Sheet) -> str:
    """The field that holds the time used. All but `device_hours` are per device."""
    given = sheet.map | sheet.defaults
    usual = "hours" if "devices" in given else "device_hours"
    return next((key for key in DURATIONS if key in given), usual)


def _headings(sheet: Sheet) -> dict[str, list[str]]:
    found = {key: list(names) for key, names in FIELDS.items() if key not in _ONLY_BY_MAP}
    duration = duration_field(sheet)
    if duration != "device_hours":
        del found["device_hours"]
    if duration in ("device_hours", "hours") and "end" not in sheet.map:
        found.setdefault(duration, []).append("Hours")
    if "start" in sheet.map:
        del found["date"]
    if sheet.map:
        unwanted = {*_NOT_A_VENDORS, *(key for key in _LABELS if key in sheet.defaults)}
        found = {key: names for key, names in found.items() if key not in unwanted}
    taken = {folded(heading) for heading in sheet.map.values()}
    free = {key: [n for n in names if folded(n) not in taken] for key, names in found.items()}
    return {key: names for key, names in free.items() if names} | {
        key: [heading] for key, heading in sheet.map.items()
    }


def _required(sheet: Sheet, wanted: Collection[str]) -> list[str]:
    needed = ["start", "date", "end" if "end" in sheet.map else duration_field(sheet)]
    needed += [] if sheet.map else ["node"]
    unset = [key for key in needed if key in wanted and key not in sheet.defaults]
    return list(dict.fromkeys([*unset, *sheet.map]))
