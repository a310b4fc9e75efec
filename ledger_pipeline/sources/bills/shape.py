"""A bill as a table: its header, its fields, and what a file is when it is another kind."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.archives import is_packed, is_parquet, is_workbook
from ledger_pipeline.files.cells import quoted
from ledger_pipeline.files.grids import cell_text
from ledger_pipeline.files.relation import Relation
from ledger_pipeline.files.saved import SavedFile
from ledger_pipeline.files.shape import Roles, Shape
from ledger_pipeline.files.text import tidy
from ledger_pipeline.settings.kinds import KINDS
from ledger_pipeline.sources.bills.layout import TIMES, Columns, Layout, Wanted, plain

# Spaces around the words that decide a line's fate would lose it.
_DECISIVE = ("line_type", "meter", "usage_type", "provider", "operation", "invoice")


class BillShape(Shape):
    is_scanned_once = True

    def __init__(self, layout: Layout, wanted: Wanted) -> None:
        self.layout, self.wanted, self.null_words = layout, wanted, layout.null_words

    def is_header(self, cells: list[str]) -> bool:
        return self.layout.marks(cells)

    def layout_of(self, headings: list[str]) -> Layout:
        return self.layout.fitting(headings) or self.layout

    def roles(self, headings: list[str]) -> Roles:
        layout = self.layout_of(headings)
        columns = Columns(layout, [tidy(heading) for heading in headings])
        if missing := columns.missing():
            raise LedgerError(
                f"the header lacks {', '.join(missing)}, without which hours and spend cannot be "
                f"worked out. If the file is whole, {layout.remedy}"
            )
        for key in self.wanted.tags:  # So that the tags' own columns are among those used.
            layout.read(columns, self.wanted).tag(key)
        return Roles(
            columns.places_of(("usage_start", *TIMES)),
            columns.places_of(layout.amounts),
            sorted(set(columns.places_of(columns.places))),
        )

    def mismatch(self, rows: list[list[str]]) -> str:
        layout = self.layout
        if likeness := next(_likenesses(rows), None):
            return f"it is not {layout.title}; it looks like {likeness}"
        needed = ", ".join(map(layout.heading_of, layout.required))
        return (
            f"it is not {layout.title}: no row has the headings {needed}. It starts with "
            f"{quoted(','.join(rows[0]))}. Correct `path` or `kind`, or move the file away"
        )

    def cleaned(self, cell: str) -> str:
        return cell_text(cell)


def _likenesses(rows: list[list[str]]) -> Iterator[str]:
    """A reader may give a `LAYOUT`, or `SIGNS`: headings, each with what a file that has it is."""
    readers = [kind.reader for kind in KINDS.values()]
    for other in (getattr(reader, "LAYOUT", None) for reader in readers):
        if other and any(map(other.marks, rows)):
            yield f"{other.title}. Use `kind: {other.kind}`"
    seen = {plain(cell[:100]) for row in rows for cell in row}
    for reader in readers:
        yield from (
            what for sign, what in getattr(reader, "SIGNS", {}).items() if plain(sign) in seen
        )


@dataclass(frozen=True)
class Table:
    layout: Layout
    relation: Relation

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.layout, [tidy(heading) for heading in self.relation.heading.cells])

    def select(self, name: str) -> str:
        """SQL for a field: text, but for the numbers and times that Parquet has typed."""
        if name not in self.columns:
            return "null::varchar"
        *preferred, last = (self._column(name, place) for place in self.columns.places[name])
        if name in _DECISIVE:
            last = _unpadded(last)
        if not preferred:
            return last
        texts = (_unpadded(f"{column}::varchar") for column in preferred)
        return f"coalesce({', '.join(texts)}, {last}::varchar)"

    def _column(self, name: str, place: int) -> str:
        column = f"saved.{self.relation.column(place)}"
        if self.relation.format == "csv":
            # Azure has been seen to write a second byte-order mark, before the first line.
            marked = f"starts_with({column}, chr(65279))"
            unmarked = f"""nullif(trim({column}, chr(65279) || '"'), '')"""
            return column if place else f"if({marked}, {unmarked}, {column})"
        kind = list(self.relation.columns.values())[place]
        if name in TIMES and kind.startswith(("TIMESTAMP", "DATE")):
            return column
        if name in self.layout.amounts and kind.startswith(("DOUBLE", "DECIMAL")):
            return column
        if kind.startswith(("MAP", "STRUCT")) or kind.endswith("]"):
            return f"to_json({column})::varchar"
        return f"nullif({column}::varchar, '')"


def _unpadded(text: str) -> str:
    """Testing for spaces is far cheaper than trimming every line; `like` does it fastest."""
    is_padded = f"{text} like ' %' or {text} like '% '"
    return f"case when {is_padded} then nullif(trim({text}), '') else {text} end"


def ends_cleanly(file: SavedFile) -> bool:
    """False for text whose last line has no line end, and so may be cut inside its last field."""
    if is_parquet(file) or is_workbook(file.path) or is_packed(file):
        return True
    with file.path.open("rb") as stream:
        stream.seek(max(file.path.stat().st_size - 4, 0))
        return stream.read().rstrip(b"\0\x1a").endswith((b"\n", b"\r"))
