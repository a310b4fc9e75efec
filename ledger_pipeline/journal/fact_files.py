"""The two ways in which a file of facts is encoded: Parquet, or gzipped JSON Lines for a few rows.

A Parquet footer alone takes kilobytes, which would be most of what a small lab's daily run adds.
"""

import gzip
import json
from pathlib import Path

from ledger_pipeline.core.duck import Connection, file_literal, identifier, literal, parquet_sql
from ledger_pipeline.core.jsontext import to_json
from ledger_pipeline.journal.fact_tables import FactTable

MOST_ROWS_AS_TEXT = 300
_GZIP = b"\x1f\x8b"


def rewrite_as_text(db: Connection, table: FactTable, parquet: Path) -> None:
    """Decimals are written as text, and nulls left out. The file stays as it is unless the text
    reads back exactly, which a very long decimal inside a list does not."""
    fields = ", ".join(
        f"{literal(name)}, {identifier(name)}" + "::varchar" * kind.lower().startswith("decimal")
        for name, kind in _columns(table).items()
    )
    rows = db.execute(f"select json_object({fields}) from {parquet_sql(parquet)}")
    lines = [
        to_json({name: value for name, value in json.loads(row).items() if value is not None})
        for (row,) in rows.fetchall()
    ]
    text = parquet.with_suffix(".jsonl.gz")
    text.write_bytes(
        gzip.compress("".join(f"{line}\n" for line in sorted(lines)).encode(), mtime=0)
    )
    names = f"{table.names()}, is_removed"
    lost = f"select {names} from {parquet_sql(parquet)} except select {names} from ({read_sql(table, [text])})"
    if db.execute(lost).fetchall():
        text.unlink()
    else:
        text.replace(parquet)


def read_sql(table: FactTable, files: list[Path]) -> str:
    """A query for the rows of these files, each with its file's position as `version`."""
    shape = ", ".join(f"{literal(name)}: {literal(kind)}" for name, kind in _columns(table).items())
    readers = {
        False: ("read_parquet", "union_by_name = true"),
        True: (
            "read_json",
            f"format = 'newline_delimited', compression = 'gzip', columns = {{{shape}}}",
        ),
    }
    as_text, selects = list(map(_is_text, files)), []
    for is_text, (reader, options) in readers.items():
        if versions := [version for version, found in enumerate(as_text) if found == is_text]:
            paths = ", ".join(file_literal(files[version]) for version in versions)
            selects.append(
                f"select *, {versions}[file_index::bigint + 1] as version "
                f"from {reader}([{paths}], hive_partitioning = false, {options})"
            )
    return " union all by name ".join(selects)


def _columns(table: FactTable) -> dict[str, str]:
    return table.columns | {"is_removed": "boolean"}


def _is_text(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(_GZIP)) == _GZIP
