"""The columns of a table that no reader knows, and picking one by its heading and its values."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, time
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

from ledger_pipeline.core.duck import connect, fetch_dicts, parquet_sql
from ledger_pipeline.core.errors import LedgerError, Problem
from ledger_pipeline.files.archives import is_parquet, is_workbook
from ledger_pipeline.files.cells import Cell, is_blank, quoted
from ledger_pipeline.files.dates import parse_time
from ledger_pipeline.files.limits import MEBIBYTE
from ledger_pipeline.files.numbers import parse_number
from ledger_pipeline.files.saved import SavedFile
from ledger_pipeline.files.table import read_any_table
from ledger_pipeline.files.text import head_text
from ledger_pipeline.sources.sheet.hours import parse_hours

START = r"start(ed)?|launch(ed)?|beg[ai]n|from|created|booted|provisioned"
END = (
    r"end(ed)?|stop(ped)?|terminat(ed|ion)|finish(ed)?|complet(ed|ion)|deleted|destroyed|released"
    r"|(shut|torn) ?down|to|until"
)
DAY = r"date|day|time|timestamp"
GPU_COUNT = r"n?gpus|gpu (count|num|qty|quantity)|(num|number|count|n)( of)? gpus?|devices|cards"

_WHOLE_UP_TO = 8 * MEBIBYTE
_SAMPLED = 200
_OPEN = (Problem.OPEN_DATE_ORDER, Problem.OPEN_DECIMAL_MARK)

Cells = dict[str, list[Cell]]
Test = Callable[["Column"], bool]


def read_cells(path: Path) -> Cells:
    """By heading; of a large file, only the first rows. Raises `LedgerError` without a table."""
    file = SavedFile.at(path)
    if is_parquet(file):
        with connect() as db:
            text = "coalesce(columns(*)::varchar, '')"
            rows = fetch_dicts(db, f"select {text} from {parquet_sql(path)} limit {_SAMPLED}")
        return {heading: [row[heading] for row in rows] for heading in (rows or [{}])[0]}
    with TemporaryDirectory() as folder:
        if path.stat().st_size > _WHOLE_UP_TO and not is_workbook(path):
            head, file = head_text(file), SavedFile.at(Path(folder, "head"))
            file.path.write_text(head[: head.rfind("\n") + 1], encoding="utf-8")
        table = read_any_table(file, _time_heading)
    return {heading: table.column(heading) for heading in table.headings}


def _time_heading(cells: list[str]) -> str | None:
    """A header has three headings or more, none a figure, and one of them that of a time."""
    named = [cell for cell in cells if cell]
    if len(named) < 3 or any(re.match(r"[-+$€£]?\d", cell) for cell in named):
        return None
    found = (cell for words in (START, DAY) for cell in named if Column(cell, []).says(words))
    return next(found, None)


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[Cell]
    """Those that are not blank."""

    def says(self, words: str) -> bool:
        """Whether the pattern matches whole words: `timeBilledMs` is `time billed ms`."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", self.heading).lower()
        return bool(re.search(rf"\b({words})\b", spaced))

    def mostly(self, test: Callable[[Cell], object]) -> bool:
        """A few bad cells are left for the reader to name."""
        sample, passed = self.cells[:_SAMPLED], 0
        for cell in sample:
            try:
                passed += bool(test(cell))
            except LedgerError as error:
                passed += error.code in _OPEN
        return passed * 2 > len(sample)


def is_time(column: Column) -> bool:
    """A count of seconds may pass for a spreadsheet's date, so its heading must not name a unit."""
    is_amount = column.says("ms|milliseconds|secs?|seconds|mins|minutes|hours|billed|run|elapsed")
    return column.mostly(
        lambda cell: not (is_amount and re.fullmatch(r"\d{5}", str(cell))) and parse_time(cell)
    )


def is_time_or_blank(column: Column) -> bool:
    return not column.cells or is_time(column)


def is_local(column: Column) -> bool:
    return column.mostly(lambda cell: (moment := parse_time(cell)) and not moment.tzinfo)


def has_clock(column: Column) -> bool:
    return not all(map(_is_midnight, column.cells[:_SAMPLED]))


def _is_midnight(cell: Cell) -> bool:
    try:
        return (parse_time(cell, "mdy") or datetime.min).time() == time()
    except LedgerError:
        return not re.search(r"[1-9]\d?:\d\d|:0?[1-9]", str(cell))


def is_number(column: Column) -> bool:
    return column.mostly(lambda cell: parse_number(cell) is not None)


def is_duration(column: Column) -> bool:
    return column.mostly(lambda cell: parse_hours(cell, "hours", None))


def is_text(column: Column) -> bool:
    return column.mostly(lambda cell: not isinstance(cell, Decimal | datetime))


@dataclass
class Picker:
    """Each column goes to the first field that asks for it."""

    columns: list[Column]
    picked: dict[str, Column] = field(default_factory=dict)

    @classmethod
    def of(cls, tables: Iterable[Cells]) -> "Picker":
        pooled: Cells = {}
        for heading, cells in (column for table in tables for column in table.items()):
            pooled.setdefault(heading, []).extend(cell for cell in cells if not is_blank(cell))
        return cls([Column(heading, cells) for heading, cells in pooled.items()])

    def find(self, *choices: str, test: Test | None = None, but: str = "(?!)") -> Column | None:
        """The first free column with the words of the best choice, and none of `but`."""
        taken = {column.heading for column in self.picked.values()}
        free = [c for c in self.columns if c.heading not in taken and not c.says(but)]
        fitting = (c for words in choices for c in free if c.says(words))
        return next((c for c in fitting if (test(c) if test else c.cells)), None)

    def pick(self, key: str, *choices: str, test: Test | None = None, but: str = "(?!)") -> bool:
        if column := self.find(*choices, test=test, but=but):
            self.picked[key] = column
        return column is not None

    def headings(self) -> dict[str, str]:
        return {key: column.heading for key, column in self.picked.items()}

    def examples(self) -> dict[str, str]:
        return {
            f"map.{key}": f"such as {quoted(column.cells[0])}" if column.cells else "all blank"
            for key, column in self.picked.items()
        }
