"""The shape of a table of facts."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class FactTable:
    """Facts of one shape, which dbt sees as `source('evidence', name)` with a `source` column.

    Stored files keep these columns for good: later versions may add nullable ones, but never
    rename, retype or drop one, nor change the key.
    """

    name: str
    columns: dict[str, str]
    """Names and DuckDB types. One is `period` (VARCHAR, `YYYY-MM`): what `restate` drops."""
    key: tuple[str, ...]
    """What makes two rows the same fact within a source. Nulls match each other."""
    rank: str = "0 + 0"
    """SQL over the columns. A stored fact gives way only to one that ranks at least as high,
    so that an old export, read again, cannot undo a newer one."""
    incidental: tuple[str, ...] = ()
    """Columns, such as a line number, whose change alone does not make a fact new."""
    span: tuple[str, str] | None = None
    """For large tables: SQL for the first and last DATE that a fact can bear on, erring wide.
    A run then models only the facts that touch the months it has to look at."""
    billed_in: str | None = None
    """For a bill's large table: its column for the billing period. That column, `period` and
    `usage_start_at` are in the key, so a run can pass over the files that have only old lines."""
    complaint: str | None = None
    """For a table of lines that were set aside: SQL for their file, line and cause. dbt gets it
    as the column `complaint`."""

    def definition(self) -> str:
        return ", ".join(f'"{name}" {kind}' for name, kind in self.columns.items())

    def names(self) -> str:
        return ", ".join(f'"{name}"' for name in self.columns)
