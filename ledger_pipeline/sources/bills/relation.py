"""A bill's file as something that DuckDB can select from."""

import os
import shutil
import sys
import tarfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path
from threading import Event

import duckdb

from ledger_pipeline.core.duck import Connection, file_literal, identifier, literal, parquet_sql
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files import limits
from ledger_pipeline.files.archives import compression_of, is_workbook, unpacked
from ledger_pipeline.files.charsets import encoding_of
from ledger_pipeline.files.grids import workbook_grids
from ledger_pipeline.files.text import head_text, plain_text_file
from ledger_pipeline.settings.base import Source
from ledger_pipeline.sources.bills.headers import columns_of, find_header
from ledger_pipeline.sources.bills.layout import TIMES, Columns, Layout


class NeedsMending(Exception):
    """The quick reading cannot take this file, or cannot say on which line it is wrong."""


@dataclass(frozen=True)
class BillFile:
    layout: Layout
    path: Path
    name: str
    source: Source
    scratch: Path
    """A folder for copies of this file."""


@dataclass(frozen=True)
class Table:
    columns: Columns
    relation: str
    """SQL, with the columns `c0`, `c1`... as far as they are used."""
    line: str = "null::bigint"
    types: dict[int, str] = field(default_factory=dict)
    """Parquet's column types; everything else is text."""
    delimiter: str = ","

    def select(self, name: str) -> str:
        """SQL for a field: text, but for the numbers and times that Parquet has typed."""
        if name not in self.columns:
            return "null::varchar"
        place = self.columns.places[name]
        column, kind = f"c{place}", self.types.get(place)
        if kind is None:
            return column
        if name in TIMES and kind.startswith(("TIMESTAMP", "DATE")):
            return column
        if name in self.columns.layout.amounts and kind.startswith(("DOUBLE", "DECIMAL")):
            return column
        if kind.startswith(("MAP", "STRUCT")) or kind.endswith("]"):
            return f"to_json({column})::varchar"
        return f"nullif({column}::varchar, '')"


def is_of_layout(db: Connection, file: BillFile) -> bool:
    """From the header alone. Raises `LedgerError` for most files that are not."""
    if is_parquet(file.path):
        return bool(parquet_table(db, file))
    if is_workbook(file.path):
        tops = (
            islice(grid.lines, limits.ROWS_ABOVE_HEADER)
            for grid in workbook_grids(file.path, file.name)
        )
        return any(file.layout.marks(map(str, cells)) for top in tops for _, cells in top)
    return bool(find_header(file.layout, head_text(without_tar(file), file.name), file.name, None))


def ends_cleanly(path: Path, name: str) -> bool:
    """False for text whose last line has no line end, and so may be cut inside its last field."""
    if is_parquet(path) or compression_of(path, name):
        return True
    with path.open("rb") as stream:
        stream.seek(max(path.stat().st_size - 4, 0))
        return stream.read().rstrip(b"\0\x1a").endswith((b"\n", b"\r"))


def is_parquet(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4) == b"PAR1"


def parquet_table(db: Connection, file: BillFile) -> Table:
    read = parquet_sql(file.path)
    try:
        described = db.execute(f"describe from {read}").fetchall()
    except (duckdb.Error, UnicodeDecodeError):
        raise damaged_parquet(file) from None
    names = [name for name, *_ in described]
    renamed = ", ".join(f"{identifier(name)} as c{place}" for place, name in enumerate(names))
    return Table(
        columns_of(file.layout, names, file.name),
        f"(select {renamed}, file_row_number from {read})",
        line="file_row_number + 1",
        types={place: kind for place, (_, kind, *_) in enumerate(described)},
    )


def damaged_parquet(file: BillFile) -> LedgerError:
    return LedgerError(
        "the Parquet file is cut short or corrupt. Copy or download it again", file=file.name
    )


def csv_relation(path: Path, names: list[str], layout: Layout, *, has_header: bool) -> str:
    """A fixed dialect and no type detection, which would read 9/2/2023 as February."""
    columns = ", ".join(f"{name}: 'VARCHAR'" for name in names)
    nulls = ", ".join(map(literal, ("", *layout.null_words)))
    return f"""read_csv(
        {file_literal(path)}, columns = {{{columns}}}, header = {has_header}, auto_detect = false,
        delim = ',', quote = '"', escape = '"', nullstr = [{nulls}], hive_partitioning = false
    )"""


@contextmanager
def clean_table(file: BillFile) -> Iterator[Table]:
    """Text as the providers write it: commas, with the header on the first line."""
    if is_workbook(file.path):
        raise NeedsMending
    header = find_header(
        file.layout, head_text(file.path, file.name), file.name, file.source.columns
    )
    if header.line > 1 or header.delimiter != "," or file.source.decimal_mark == ",":
        raise NeedsMending
    names = [f"c{place}" for place in range(len(header.columns.headings))]
    with _plain_text(file) as path:
        relation = csv_relation(path, names, file.layout, has_header=header.line == 1)
        yield Table(header.columns, relation)


@contextmanager
def _plain_text(file: BillFile) -> Iterator[Path]:
    """DuckDB does not compare a gzip's checksum, though a flipped bit can give another digit. So
    archives are unpacked here, into a pipe, which is also quicker and needs no room on disk."""
    is_packed = compression_of(file.path, file.name) is not None
    if not is_packed or os.name != "posix" or not _is_utf8(file):
        yield plain_text_file(file.path, file.scratch, file.name, force=is_packed)
        return
    outlet, inlet = os.pipe()
    stop = Event()
    with ThreadPoolExecutor(1) as beside, os.fdopen(outlet, "rb") as rest:
        poured = beside.submit(_pour, file, inlet, stop)
        try:
            yield Path(f"/dev/fd/{outlet}")
        finally:
            # A failed query may keep the pipe open, and the thread would wait on it for ever.
            stop.set()
            unread = rest.read()
        poured.result()
    if unread:
        raise NeedsMending


def _is_utf8(file: BillFile) -> bool:
    with closing(unpacked(file.path, file.name, limits.HEAD_BYTES)) as pieces:
        return encoding_of(next(pieces, b""), file.name) == "utf-8"


def _pour(file: BillFile, inlet: int, stop: Event) -> None:
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # A wider pipe only saves time.
            fcntl.fcntl(inlet, fcntl.F_SETPIPE_SZ, limits.MEBIBYTE)
    with os.fdopen(inlet, "wb") as stream:
        stream.writelines(takewhile(lambda _: not stop.is_set(), unpacked(file.path, file.name)))


def without_tar(file: BillFile) -> Path:
    """The file itself, or the one file in it if it is a tar archive, as Nebius delivers."""
    if is_workbook(file.path):
        return file.path
    with closing(unpacked(file.path, file.name, 512)) as pieces:
        if next(pieces, b"")[257:262] != b"ustar":
            return file.path
    whole, target = file.scratch / "archive.tar", file.scratch / "member"
    with whole.open("wb") as stream:
        stream.writelines(unpacked(file.path, file.name))
    try:
        with tarfile.open(whole, "r:") as archive:
            members = [m for m in archive if m.isreg() and not Path(m.name).name.startswith(".")]
            if len(members) != 1 or members[0].issparse():
                raise LedgerError(
                    f"the archive holds {len(members)} files, not one. Unpack it", file=file.name
                )
            with target.open("wb") as stream:
                content = archive.extractfile(members[0])
                assert content
                shutil.copyfileobj(content, stream, limits.MEBIBYTE)
    except tarfile.TarError:
        raise LedgerError(
            "the archive is cut short or corrupt. Download it again", file=file.name
        ) from None
    return target
