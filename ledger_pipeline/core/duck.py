"""DuckDB connections with the settings that every scan and query here relies on."""

from pathlib import Path
from typing import Any

import duckdb

from ledger_pipeline.core.jsontext import to_json

Connection = duckdb.DuckDBPyConnection

# dbt/profiles.yml repeats these for dbt's own connection.
SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "memory_limit": "1200MB",
}
_PER_CONNECTION = "set TimeZone = 'UTC'; set enable_progress_bar = false"


def connect(
    path: Path | None = None, *, read_only: bool = False, spill: Path | None = None
) -> Connection:
    """Open a file, or a database in memory that spills into the folder `spill`."""
    connection = duckdb.connect(str(path or ":memory:"), read_only=read_only, config=SETTINGS)
    connection.execute(_PER_CONNECTION)
    if path is None:
        connection.execute(f"set temp_directory = {literal(spill or '')}")
    return connection


def beside(connection: Connection) -> Connection:
    """A second connection for another thread, with temporary tables of its own."""
    return connection.cursor().execute(_PER_CONNECTION)


def literal(value: object) -> str:
    """Text as an SQL string, for the places where DuckDB takes no parameter."""
    return "'" + str(value).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def file_literal(path: Path) -> str:
    """A path for `read_csv` and its like, which would otherwise treat `[`, `*` and `?` as a glob."""
    return literal("".join(f"[{c}]" if c in "[*?" else c for c in str(path)))


def parquet_sql(path: Path) -> str:
    """A file as a table. A folder above it named like `period=x` must not become a column."""
    return f"read_parquet({file_literal(path)}, hive_partitioning = false)"


def fetch_dicts(connection: Connection, sql: str, parameters: Any = None) -> list[dict[str, Any]]:
    cursor = connection.execute(sql, parameters)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def fetch_value(connection: Connection, sql: str, parameters: Any = None) -> Any:
    """The first column of the first row, or None without a row."""
    # A result left half read makes the connection refuse `register`.
    rows = connection.execute(sql, parameters).fetchall()
    return rows[0][0] if rows else None


def columns_of(connection: Connection) -> dict[str, list[tuple[str, str]]]:
    """The names and types of the columns of each table and view in the main schema."""
    return dict(
        connection.execute("""
            select table_name, list((column_name, data_type) order by column_index)
            from duckdb_columns() where schema_name = 'main' and not internal group by all
        """).fetchall()
    )


def insert_rows(connection: Connection, table: str, rows: list[dict[str, Any]]) -> None:
    """Insert by column name. Rows travel as one JSON text, which is exact for decimals and is
    far quicker than binding them one by one."""
    if not rows:
        return
    described = connection.execute(f"describe {table}").fetchall()
    shape = to_json([{name: kind for name, kind, *_ in described}])
    connection.execute(
        f"insert into {table} by name select unnest(item) from "
        f"(select unnest(from_json_strict({literal(to_json(_filled(rows, described)))}, "
        f"{literal(shape)})) as item)"
    )


def _filled(rows: list[dict[str, Any]], described: list[Any]) -> list[dict[str, Any]]:
    blank = dict.fromkeys(name for name, *_ in described)
    if unknown := set().union(*rows) - set(blank):
        raise KeyError(f"no such columns: {sorted(unknown)}")
    return [blank | row for row in rows]
