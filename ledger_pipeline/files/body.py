"""Telling a table's rows from what people leave among them: blanks, totals and remarks."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files import limits
from ledger_pipeline.files.cells import Cell, Line
from ledger_pipeline.files.grids import Grid, cell_text
from ledger_pipeline.files.numbers import decimal_mark_of, parse_number
from ledger_pipeline.files.shape import Heading, Rows

_TOTAL_WORDS = (
    r"(grand |sub[- ]?|sous-)?totals?|sum|(gesamt|zwischen)?summe|gesamt|totale|totaal|totalt|"
    r"totaux|summa|suma|razem|итого|всего|合计|合計|总计|합계"
)
# `Total`, `Total January:` or `Q1 total`.
_TOTAL = re.compile(rf"({_TOTAL_WORDS})([ :].*)?|.{{1,30}} ({_TOTAL_WORDS}):?", re.IGNORECASE)


def body_lines(
    grid: Grid, header: list[str], key: int, omissible: set[int], problems: list[LedgerError]
) -> Iterator[Line]:
    """The data rows, each as wide as the header. Those of another shape go to `problems`."""
    lines = [(n, cells) for n, cells in _within_limits(grid) if not _is_extra(cells, header, key)]
    while lines and lines[-1][0] != grid.open_line and _is_remark(lines[-1][1], header):
        lines.pop()
    if len(lines) > 1 and _is_unlabelled_total(lines, key, grid.delimiter):
        lines.pop()
    named = max(column for column, cell in enumerate(header) if cell != "") + 1
    needed = max(set(range(named)) - omissible, default=0) + 1
    # Some exports end every row but the header with a delimiter.
    widths = {len(cells) for _, cells in lines}
    widest = max(len(header), *widths) if len(widths) == 1 else len(header)
    for line, cells in lines:
        cause = None
        if grid.is_ragged:
            pass
        elif len(cells) < (named if line == grid.open_line else needed):
            cause = "it is cut short, or a delimiter is missing"
        elif len(cells) > widest or any(cells[len(header) :]):
            cause = _overflow_advice(grid.delimiter)
        if cause:
            cause = f"the row has {len(cells)} cells where the header has {len(header)}; {cause}"
            problems.append(LedgerError(cause, file=grid.place, line=line))
        else:
            yield line, cells + [""] * (len(header) - len(cells))


def records(
    rows: Rows, heading: Heading, name: str, set_aside: Callable[[LedgerError], None] | None = None
) -> Rows:
    """As `body_lines`, for an export of any size, in which a row of another width is damage."""
    width, start = len(heading.cells), heading.roles.times[0]
    for line, cells in rows:
        if not (start < len(cells) and cells[start][:1].isdigit()):
            texts = [cell_text(cell) for cell in cells]
            if _is_extra(texts, heading.cells, start) or _is_sums(texts, heading):
                continue
        if len(cells) < width or any(cells[width:]):
            cause = "the file is cut short" if len(cells) < width else "a cell lacks its quotes"
            error = LedgerError(
                f"the line has {len(cells)} fields where the header has {width}, so {cause} or "
                "the line is damaged. Download the file again",
                file=name,
                line=line,
            )
            if not set_aside:
                raise error
            set_aside(error)
        else:
            yield line, cells


def _is_sums(cells: list[str], heading: Heading) -> bool:
    """Amounts without a time: alone, or with a total's label and a word or two."""
    roles = heading.roles
    words = [cell for place, cell in enumerate(cells) if cell and place not in roles.numbers]
    if not words:
        return len(cells) == len(heading.cells)
    has_time = any(cells[place][:1].isdigit() for place in roles.times if place < len(cells))
    return not has_time and len(words) <= 3 and any(map(is_total_label, words[0][:60].split()))


def _overflow_advice(delimiter: str | None) -> str:
    if delimiter is None:
        return "write a | inside a cell as \\|"
    return f"put quotes around a cell that holds {delimiter!r}"


def _within_limits(grid: Grid) -> Iterator[Line]:
    for line, cells in grid.lines:
        cause = None
        if any(cells[limits.TABLE_COLUMNS :]):
            cause = f"the row has more than {limits.TABLE_COLUMNS:,} cells"
        elif any(len(cell) > limits.CELL_CHARACTERS for cell in cells if isinstance(cell, str)):
            cause = f"a cell is longer than {limits.CELL_CHARACTERS:,} characters"
        if cause:
            raise LedgerError(f"{cause}, the limit", file=grid.place, line=line)
        yield line, cells


def _is_extra(cells: Sequence[Cell], header: list[str], key: int) -> bool:
    """An empty row, a comment, a ruled line, the header again, or a row labelled as a total."""
    label = cells[key] if key < len(cells) else ""
    if not isinstance(label, str) or (label[:1].isdigit() and not label[-1].isalpha()):
        return False
    filled = [str(cell) for cell in cells if cell != ""]
    if not "".join(filled).strip("-=_+ "):
        return True
    if re.match("#( |$)", filled[0]) and label in ("", filled[0]):
        return True
    if [cell.lower() for cell in filled] == [cell.lower() for cell in header if cell != ""]:
        return True
    # A row that only lacks its date has other words too, and must be refused, not skipped.
    words = [label] if label else [cell for cell in filled if re.match(r"\D{4}|[^\W\d]+$", cell)]
    return any(map(is_total_label, words)) and sum(len(word) > 3 for word in words) <= 1


def is_total_label(text: str) -> bool:
    return bool(_TOTAL.fullmatch(text))


def _is_remark(cells: list[Cell], header: list[str]) -> bool:
    """Words alone below the table, such as `Exported on 3 March`, but not a row that was typed
    with another delimiter and so stayed in one cell."""
    first, *others = map(str, cells)
    is_prose = re.match(r"\W*[^\W\d]+\W+\w", first) and len(re.findall("[,;|]", first)) < 2
    return len(header) > 1 and bool(is_prose) and not any(others)


def _is_unlabelled_total(lines: list[Line], key: int, delimiter: str | None) -> bool:
    """A last row that holds nothing but the sums of the columns above it."""
    *above, (_, last) = lines
    if key < len(last) and last[key] != "":
        return False
    with suppress(LedgerError, IndexError):
        for column in (column for column, cell in enumerate(last) if cell != ""):
            cells = [_figure(row[column]) for _, row in above] + [_figure(last[column])]
            mark = decimal_mark_of(cells, delimiter)
            *parts, total = (parse_number(cell, mark) or Decimal(0) for cell in cells)
            if abs(sum(parts) - total) > Decimal("0.05"):
                return False
        return True
    return False


def _figure(cell: Cell) -> Cell:
    """A number without the remark after it, as in `6.0 (device-busy)`."""
    return cell.partition(" (")[0] if isinstance(cell, str) else cell
