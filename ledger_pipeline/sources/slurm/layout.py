"""How a text file of `sacct` output is laid out, from its first lines."""

import re
from dataclasses import dataclass

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.shape import split_line
from ledger_pipeline.sources.slurm.columns import ADVICE, KNOWN, SHAPES, plain_name

# Only a spreadsheet quotes values, and these are the delimiters that it writes.
_QUOTED = (",", ";", "\t")


@dataclass(frozen=True)
class Layout:
    columns: tuple[str, ...]
    """Plain names. A trailing delimiter makes a last column without one."""
    skip: int
    """Lines before the first record."""
    delimiter: str = "|"
    spans: tuple[tuple[int, int], ...] = ()
    """Where each column starts and stops, if the output is of fixed width."""

    @property
    def is_quoted(self) -> bool:
        return self.delimiter in _QUOTED and not self.spans

    @property
    def id_column(self) -> str:
        return "jobid" if "jobid" in self.columns else "jobidraw"

    def split(self, line: str) -> list[str]:
        if not self.spans:
            return _split(line, self.delimiter)
        # sacct pads by bytes; an editor that saved the file again may have padded by letters.
        for text in (line.encode(), line):
            if not any(text[stop : stop + 1].strip() for _, stop in self.spans):
                cells = [text[start:stop] for start, stop in self.spans]
                return [c if isinstance(c, str) else c.decode(errors="replace") for c in cells]
        return [line]

    def fits(self, fields: list[str]) -> bool:
        return len(fields) == len(self.columns) and all(map(fits, self.columns, fields))


def fits(column: str, value: str) -> bool:
    return column not in SHAPES or bool(SHAPES[column].fullmatch(value.strip()))


def is_header(fields: list[str]) -> bool:
    names = [plain_name(field) for field in fields if field.strip()]
    is_wordy = all(re.fullmatch(r"[A-Za-z_ ]*(%-?\d+)?", field.strip()) for field in fields)
    return is_wordy and len(KNOWN.intersection(names)) >= max(2, min(len(names) // 2, 4))


def find_header(lines: list[str]) -> Layout | None:
    """The layout that a header declares; a title or a login banner may come before it."""
    for number, line in enumerate(lines, 1):
        below = lines[number] if number < len(lines) else ""
        if re.fullmatch(r"-+( -+)+ *", below):
            spans = tuple(match.span() for match in re.finditer("-+", below))
            if is_header(names := [line[start:stop] for start, stop in spans]):
                return Layout(tuple(map(plain_name, names)), number + 1, spans=spans)
        for delimiter in dict.fromkeys(re.findall(r'[^\w "%]+', line)[:1]):
            if is_header(names := _split(line, delimiter)):
                return Layout(tuple(map(plain_name, names)), number, delimiter)
    return None


def find_layout(lines: list[str], declared: list[str] | None, file: str) -> Layout:
    if layout := find_header(lines):
        return layout
    if any(line.startswith("JobId=") and " JobState=" in line for line in lines):
        raise LedgerError(
            "this is a job completion log (jobcomp/filetxt), which lists the GPUs that jobs asked "
            f"for, not those they held, and so counts too few. {ADVICE}",
            file=file,
        )
    if not declared:
        raise LedgerError(
            "no sacct header is in the first lines. If the output has none, list its fields under "
            f"`columns`; if this is another kind of file, narrow `path`. {ADVICE}",
            file=file,
        )
    columns = tuple(plain_name(name) for names in declared for name in names.split(","))
    layouts = [
        Layout(names, 0, delimiter)
        for delimiter in ("|", ";|;", *_QUOTED)
        for names in (columns, (*columns, ""))
    ]
    best = max(layouts, key=lambda layout: _fitting(layout, lines))
    if not _fitting(best, lines) and not any(len(best.split(x)) > len(columns) for x in lines):
        raise LedgerError(
            f"no line fits the {len(columns)} fields under `columns`; list them in the order of "
            "sacct's --format, and export with --parsable2",
            file=file,
            line=1,
        )
    return best


def _fitting(layout: Layout, lines: list[str]) -> int:
    rows = map(layout.split, lines)
    return sum(layout.fits(row) and (layout.columns[-1] != "" or not row[-1]) for row in rows)


def _split(line: str, delimiter: str) -> list[str]:
    is_quoted = delimiter in _QUOTED and '"' in line
    return split_line(line, delimiter) if is_quoted else line.split(delimiter)
