"""Which column is which in an `nvidia-smi --query-gpu` log, whose header may recur or change."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.grids import delimited_grids
from ledger_pipeline.files.header import Search
from ledger_pipeline.files.text import folded

LOG_COMMAND = (
    "nvidia-smi --query-gpu=timestamp,uuid,index,name,utilization.gpu,memory.used --format=csv"
)
# Each field's headings, without units and punctuation, best first.
_HEADINGS = {
    "time": ("timestamp",),
    "percent": ("utilizationgpu", "utilisationgpu", "gpuutilization", "gpuutil"),
    "uuid": ("uuid", "gpuuuid"),
    "position": ("pcibusid", "gpubusid", "index", "serial", "gpuserial"),
    "model": ("name", "gpuname"),
    "host": ("hostname", "host"),
}
_LONGEST_HEADER = 65_536


@dataclass(frozen=True)
class Layout:
    delimiter: str
    names: tuple[str, ...]

    @classmethod
    def of(cls, headings: list[str], delimiter: str) -> "Layout":
        names = [folded(re.sub(r"[\[(][^\[(]*$", "", heading)) for heading in headings]
        while names and not names[-1]:
            names.pop()
        return cls(delimiter, tuple(names))

    def position(self, field: str) -> int | None:
        """The field's place in a line, counted from 1."""
        return next((self.names.index(h) + 1 for h in _HEADINGS[field] if h in self.names), None)

    def require_readings(self, file: str, line: int | None) -> None:
        for field, heading in (("time", "timestamp"), ("percent", "utilization.gpu")):
            if not self.position(field):
                raise LedgerError(
                    f"{'the header' if line else '`columns`'} has no {heading}, so busy time "
                    f"cannot be worked out. Keep the log with: {LOG_COMMAND} -l 10",
                    file=file,
                    line=line,
                )


def delimiter_of(line: str) -> str:
    return max("\t;|,", key=line.count) if line.strip() else ","


def headers_in(text: str) -> Iterator[tuple[int, str, Layout]]:
    """Each header's offset, text and layout."""
    known: dict[str, Layout | None] = {}
    for start, end in sorted({*_lines_with(text, b"timestamp"), *_lines_with(text, b"util")}):
        line = text[start:end]
        if line not in known:
            known[line] = _as_header(line)
        if layout := known[line]:
            yield start, line, layout


def _lines_with(text: str, word: bytes) -> Iterator[tuple[int, int]]:
    # One byte for each character keeps the offsets, and is searched far faster than by a pattern.
    plain, end = text.encode("ascii", "replace").lower() + b"\n", 0
    while (found := plain.find(word, end)) >= 0:
        end = plain.find(b"\n", found)
        yield plain.rfind(b"\n", 0, found) + 1, end


def _as_header(line: str) -> Layout | None:
    if len(line) > _LONGEST_HEADER or line.lstrip().startswith("#") or "--query" in line:
        return None
    header = Search(_is_header).among(delimited_grids(line, ""))
    return Layout.of(header.cells, header.grid.delimiter or ",") if header else None


def _is_header(cells: list[str]) -> bool:
    layout = Layout.of(cells, ",")
    # After a crash the next header can follow half a reading on the same line.
    is_glued = any(name[:1].isdigit() for name in layout.names)
    is_known = layout.position("time") or layout.position("percent")
    return bool(is_known) and len(layout.names) > 1 and not is_glued
