"""Scanning `sacct` text, parsable or of fixed width, into the table `records`."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from ledger_pipeline.core.duck import fetch_value, file_literal, insert_rows, literal
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.text import RAW_CSV, ends_with_line_break
from ledger_pipeline.sources.schedulers.set_aside import BadLine
from ledger_pipeline.sources.slurm.columns import ADVICE, wanted_columns
from ledger_pipeline.sources.slurm.layout import Layout
from ledger_pipeline.sources.slurm.records import Scanner, records_sql
from ledger_pipeline.sources.slurm.repair import Repair, bad_line
from ledger_pipeline.sources.slurm.resources import read_resources
from ledger_pipeline.sources.slurm.steps import drop_steps, plain_step_sql, restore_ids
from ledger_pipeline.sources.slurm.times import begins_respelled, restore_times

_TAIL_BYTES = 64 * 1024
_ROWS_PER_INSERT = 20_000
# Cut short, these lose nothing that counts, or only the match with the inventory.
_MAY_BE_CUT = {"state", "nodelist", "timelimit", "timelimitraw"}


@dataclass
class TextScan:
    scanner: Scanner
    layout: Layout
    path: Path
    name: str

    @property
    def columns(self) -> dict[str, int]:
        """The position of each column that is read."""
        wanted = wanted_columns(self.scanner.attributes)
        return {name: index for index, name in enumerate(self.layout.columns) if name in wanted}

    def run(self) -> list[BadLine]:
        """Fill `records`, and return the lines that could not be read."""
        bad = self._scan_with_own_times()
        if restore_ids(self.scanner.db):
            self.scanner.warn(f"{self.name}: every id is written like 1.0, and is read as a job's")
        return bad

    def _scan_with_own_times(self) -> list[BadLine]:
        path, layout = self.path, self.layout
        bad = None if begins_respelled(path, layout) else self._scan()
        if bad is not None and not any(line.has_odd_time for line in bad):
            return bad
        copy = self.scanner.scratch / "restored-times.txt"
        if not restore_times(path, layout, self.scanner.date_order, self.name, copy):
            return bad or self._scan()
        bad = replace(self, path=copy)._scan()
        copy.unlink()
        return bad

    def _scan(self) -> list[BadLine]:
        db, columns = self.scanner.db, self.columns
        fields = self._fixed_fields() if self.layout.spans else self._split_fields()
        if self.layout.spans:
            self._refuse_cut_values(fields)
        # A file of nothing but steps has them named.
        for skipped in (plain_step_sql(self.layout.id_column, columns), "false"):
            select = records_sql(fields, columns, self.scanner.attributes, skipped)
            if fetch_value(db, f"create or replace table records as {select}"):
                break
        drop_steps(db)
        read_resources(db, self.scanner.declared)
        cut = self._cut_last_line()
        is_clean = not fetch_value(db, "select count(*) from records where not is_valid")
        return [] if is_clean and cut is None else self._read_odd_lines(cut)

    def _split_fields(self) -> str:
        """One column more than the layout has shows a surplus; a null shows a shortfall."""
        layout, count = self.layout, len(self.layout.columns)
        quote = '"' if layout.is_quoted else ""
        return f"""(
            select null::bigint as line, c{count - 1} is not null and c{count} is null as is_whole,
                {", ".join(f'c{index} as "{name}"' for name, index in self.columns.items())}
            from read_csv({file_literal(self.path)}, {RAW_CSV}, skip = {layout.skip},
                delim = {literal(layout.delimiter)}, quote = '{quote}', escape = '{quote}',
                nullstr = chr(1), parallel = {not layout.is_quoted},
                columns = {{{", ".join(f"c{index}: 'varchar'" for index in range(count + 1))}}})
        )"""

    def _fixed_fields(self) -> str:
        spans = self.layout.spans
        gaps = " || ".join(f"substr(text, {stop + 1}, 1)" for _, stop in spans)
        cells = ", ".join(
            f'substr(text, {spans[index][0] + 1}, {spans[index][1] - spans[index][0]}) as "{name}"'
            for name, index in self.columns.items()
        )
        return f"""(
            select null::bigint as line, {cells}, strlen(text) = length(text) and trim({gaps}) = ''
                and strlen(text) between {spans[-1][1]} and {spans[-1][1] + 1} as is_whole
            from read_csv({file_literal(self.path)}, {RAW_CSV}, skip = {self.layout.skip},
                delim = chr(1), quote = '', escape = '', columns = {{text: 'varchar'}})
            where text is not null
        )"""

    def _refuse_cut_values(self, fields: str) -> None:
        checks = " ".join(
            f"""when ends_with("{name}", '+') then '{name}'"""
            for name in self.columns
            if name not in _MAY_BE_CUT
        )
        cut = fetch_value(
            self.scanner.db,
            f"""select min(case {checks} end) from {fields}
            where not contains("{self.layout.id_column}", '.')""",
        )
        if cut:
            heading = "AllocTRES" if cut == "alloctres" else cut
            raise LedgerError(
                f"values of {heading} are cut off (they end in +). Widen the column, as in "
                f"{heading}%120, or use --parsable2. {ADVICE}",
                file=self.name,
            )

    def _cut_last_line(self) -> str | None:
        """The last line, if no line break follows it and it shows signs of having lost its end."""
        if ends_with_line_break(self.path):
            return None
        with self.path.open("rb") as stream:
            stream.seek(max(self.path.stat().st_size - _TAIL_BYTES, 0))
            *above, last = re.split("\r\n|\r|\n", stream.read().decode(errors="replace"))
        columns, fields = self.layout.columns, self.layout.split(last)
        if len(fields) < len(columns):
            is_header = self.layout.skip > len(above)
            return None if is_header or not last.strip(" \t\x1a") else last
        if columns[-1] not in ("alloctres", "reqtres"):
            return None
        # Slurm lists `node` after the GPUs.
        others = [self.layout.split(line)[-1].strip() for line in above[1:]]
        others = [value for value in others if "=" in value]
        row = dict(zip(reversed(columns), reversed(fields), strict=False))
        is_due = fields[-1].strip() or columns[-1] == "reqtres" or row["start"][:1].isdigit()
        has_lost_node = others and all("node=" in value for value in others)
        return last if is_due and has_lost_node and "node=" not in fields[-1] else None

    def _read_odd_lines(self, cut: str | None) -> list[BadLine]:
        repair = Repair(self.layout, frozenset(self.columns), self.name)
        last_number = self._sift(repair, cut)
        self._insert(repair.rows)
        faults = self.scanner.db.execute("select line, fault from records where not is_valid")
        bad = repair.bad + [
            bad_line(self.layout, number, repair.rows[number], fault)
            for number, fault in faults.fetchall()
        ]
        self.scanner.db.execute("delete from records where not is_valid")
        if cut is not None:
            line = bad_line(
                self.layout, last_number, self.layout.split(cut), "the file is cut short"
            )
            bad.append(replace(line, last_at=None))
        if repair.continuations:
            self.scanner.warn(
                f"{self.name}, line {repair.continuations[0]}: read as the rest of the free text "
                f"above it ({len(repair.continuations):,} such in all)"
            )
        return bad

    def _sift(self, repair: Repair, cut: str | None) -> int:
        """Give `repair` each line that the scan did not settle. Returns the last line's number."""
        layout, number = self.layout, 0
        delimiter, expected = layout.delimiter, len(layout.columns) - 1
        at_id = layout.columns.index(layout.id_column)
        takes_all = bool(layout.spans) or layout.is_quoted
        doubted = self._withdraw_doubted(takes_all, cut)
        with self.path.open(encoding="utf-8-sig", errors="replace") as lines:
            for number, line in enumerate(lines, 1):
                is_odd = (
                    takes_all
                    or line.count(delimiter) != expected
                    or "\x01" in line
                    or (doubted and line.split(delimiter)[at_id].strip() in doubted)
                )
                if is_odd and number > layout.skip and (cut is None or line.endswith("\n")):
                    repair.take(number, line.rstrip("\n\x1a").lstrip("\ufeff"))
        repair.finish()
        return number

    def _withdraw_doubted(self, takes_all: bool, cut: str | None) -> set[str]:
        """Take out of `records` what will be read again, and return the ids of its whole lines."""
        db = self.scanner.db
        ids = db.execute("select distinct job_id from records where is_whole and not is_valid")
        doubted = {(job_id or "").strip() for (job_id,) in ids.fetchall()}
        fields = self.layout.split(cut or "")
        cut_id = None
        if len(fields) == len(self.layout.columns):
            cut_id = fields[self.layout.columns.index(self.layout.id_column)].strip()
            doubted.add(cut_id)
        db.execute(f"delete from records where {takes_all} or not is_valid or job_id = ?", [cut_id])
        return doubted

    def _insert(self, rows: dict[int, list[str]]) -> None:
        db, columns = self.scanner.db, self.columns
        names = ", ".join(f'"{name}" varchar' for name in columns)
        db.execute(f"create or replace table repaired (line bigint, is_whole boolean, {names})")
        numbers = list(rows)
        for first in range(0, len(numbers), _ROWS_PER_INSERT):
            batch = [
                {"line": number, "is_whole": True}
                | {name: rows[number][index].replace("\0", "") for name, index in columns.items()}
                for number in numbers[first : first + _ROWS_PER_INSERT]
            ]
            insert_rows(db, "repaired", batch)
        select = records_sql("repaired", columns, self.scanner.attributes)
        db.execute(f"insert into records {select}")
        drop_steps(db)
        read_resources(db, self.scanner.declared)
