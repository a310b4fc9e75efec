"""A job table whose columns the source's `map` names."""

import json
import re
from contextlib import suppress
from typing import Any

from ledger_pipeline.core.disk import digest_of
from ledger_pipeline.core.duck import Connection, fetch_value, identifier, literal
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.cells import quoted
from ledger_pipeline.files.grids import cell_text
from ledger_pipeline.files.relation import Relation
from ledger_pipeline.files.shape import Roles
from ledger_pipeline.files.text import folded
from ledger_pipeline.settings.schedulers import JobDefaults, JobHeadings
from ledger_pipeline.sources.job_table.shape import NUMBERS, TIMES, JobShape

_KEY = re.compile(r'"((?:[^"\\]|\\.){1,200})"\s*:')
_LIST = re.compile(r'"([\w -]+)"\s*:\s*\[\s*(?=\{)')
_COUNTED = ("id", "start", "end", "devices", "milli", "submit")


class Mapped(JobShape):
    null_words = ("\\N",)

    def __init__(self, headings: JobHeadings, defaults: JobDefaults | None) -> None:
        super().__init__()
        self.named, self.defaults = headings.by_field(), defaults or JobDefaults()
        self.headings = [heading for group in self.named.values() for heading in group]
        self.unseen: list[str] = []
        """Fields whose key the start of a JSON file does not show."""

    @property
    def digest(self) -> str:
        named = {"end": self.named.get("elapsed", [])} | self.named
        counted = [list(map(folded, named.get(field, []))) for field in _COUNTED]
        return digest_of([counted, float(self.defaults.devices or 0)])[:12]

    def is_header(self, cells: list[str]) -> bool:
        return sum(bool(_places(heading, cells)) for heading in self.headings) >= 2

    def roles(self, headings: list[str]) -> Roles:
        if lacking := [heading for heading in self.headings if not _places(heading, headings)]:
            raise LedgerError(
                f"the header lacks {_listed(lacking)}, which `map` names; it has {_listed(headings)}"
            )
        if twice := [heading for heading in self.headings if len(_places(heading, headings)) > 1]:
            raise LedgerError(f"several columns are headed {quoted(twice[0])}; keep one")

        def places(*fields: str) -> list[int]:
            return [_places(h, headings)[0] for field in fields for h in self.named.get(field, [])]

        return Roles(places(*TIMES), places(*NUMBERS), sorted(set(places(*self.named))))

    def mismatch(self, rows: list[list[str]]) -> str:
        return (
            f"no row has the headings that `map` names ({_listed(self.headings)}). It starts with "
            f"{quoted(','.join(rows[0]))}. Correct `map`, or set `columns` if it has no header"
        )

    def json_list(self, head: str) -> str | None:
        if head.lstrip().startswith("[") or self._is_job(head, head.index("{")):
            return None
        return next((m[1] for m in _LIST.finditer(head) if self._is_job(head, m.end())), None)

    def _is_job(self, head: str, start: int) -> bool:
        with suppress(ValueError, RecursionError):
            record: dict[str, Any] = json.JSONDecoder().raw_decode(head, start)[0]
            return bool(_places(self.named["id"][0], list(record)))
        return False

    def json_columns(self, head: str) -> dict[str, str]:
        """Records may leave a key out, so each is asked for whether or not the start shows it."""
        keys = list(dict.fromkeys(map(_unescaped, _KEY.findall(head))))
        found = {h: [keys[place] for place in _places(h, keys)] for h in self.headings}
        self.unseen = [
            field
            for field, (heading, *_) in self.named.items()
            if not found[heading] or _inner(heading, found[heading][0])
        ]
        return {(spelled or [h])[0]: "VARCHAR" for h, spelled in found.items()}

    def cleaned(self, cell: str) -> str:
        return cell_text(cell)

    def fields(self, table: Relation) -> dict[str, str]:
        texts = {field: [_text(table, h) for h in group] for field, group in self.named.items()}
        parts = [f"id_in({text})" for text in texts.pop("id")]
        joined = f"if({parts[0]} is null, null, concat_ws('_', {', '.join(parts)}))"
        fields = {"id": joined if parts[1:] else parts[0]}
        fields |= {field: text for field, (text,) in texts.items()}
        for field, value in self.defaults.model_dump(exclude_none=True).items():
            given = f"filled({fields[field]})" if field in fields else "null"
            fields[field] = f"coalesce({given}, {literal(value)})"
        return fields

    def check(self, db: Connection, table: Relation) -> None:
        for field in self.unseen:
            shown = f"{field}_value" if field in (*TIMES, *NUMBERS) else identifier(field)
            if field in ("qos", "user", "group", "job_name") or fetch_value(
                db, f"select count({shown}) from saved"
            ):
                continue
            cause = f"no record has {quoted(self.named[field][0])}, which `map` names as {field}"
            if field in ("id", "start", "devices") or (
                field == "end" and "state" not in self.named
            ):
                raise LedgerError(cause, file=table.file.name)
            if table.file.warn:
                table.file.warn(f"{table.file.name}: {cause}")


def _places(heading: str, cells: list[str]) -> list[int]:
    """The columns so headed: exactly, or loosely, or as the object that holds `a.b`."""
    loose = [folded(cell[:200]) for cell in cells]
    outer = heading.partition(".")[0]
    return (
        [place for place, cell in enumerate(cells) if cell == heading]
        or [place for place, cell in enumerate(loose) if cell and cell == folded(heading)]
        or [place for place, cell in enumerate(cells) if cell == outer]
    )


def _inner(heading: str, column: str) -> list[str]:
    return [] if folded(column) == folded(heading) else heading.split(".")[1:]


def _text(table: Relation, heading: str) -> str:
    cells = table.heading.cells
    place = _places(heading, cells)[0]
    column, kind = f"file.{table.column(place)}", list(table.columns.values())[place]
    if inner := _inner(heading, cells[place]):
        # A key may have dots of its own, as `nvidia.com/gpu` has.
        keys = [key.replace("~", "~0").replace("/", "~1") for key in inner]
        pointers = {"/".join(["", *keys[:n], ".".join(keys[n:])]) for n in range(len(keys))}
        found = (f"try_cast({column} as json) ->> {literal(p)}" for p in sorted(pointers))
        return f"coalesce({', '.join(found)})"
    if kind == "TIMESTAMP WITH TIME ZONE":
        return f"epoch_us({column})::varchar"
    return f"to_json({column})::varchar" if kind.endswith("]") else f"{column}::varchar"


def _unescaped(key: str) -> str:
    with suppress(ValueError):
        return str(json.loads(f'"{key}"'))
    return key


def _listed(cells: list[str]) -> str:
    return ", ".join(quoted(cell) for cell in cells[:40] if cell)
