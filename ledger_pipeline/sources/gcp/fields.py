"""Finding the export's fields in an extract: nested, flattened, or written out as text."""

from dataclasses import dataclass

import duckdb

from ledger_pipeline.core.duck import identifier, literal
from ledger_pipeline.files.text import folded

TIMES = ("usage_start_time", "usage_end_time", "export_time")
NUMBERS = ("cost", "usage.amount", "usage.amount_in_pricing_units")
LISTS = ("credits", "labels", "system_labels", "tags", "project.labels")
TEXTS = (
    "billing_account_id", "currency", "cost_type", "service.description", "sku.id",
    "sku.description", "project.id", "project.name", "location.region", "location.zone",
    "usage.unit", "usage.pricing_unit", "invoice.month", "resource.name", "resource.global_name",
)  # fmt: skip
PATHS = (*TIMES, *NUMBERS, *LISTS, *TEXTS)

# What BigQuery calls the column when a query selects the member without naming it.
_BARE = ("amount_in_pricing_units", "pricing_unit", "unit", "amount", "region", "zone", "month")
# The member that people mean when they name a column after its parent.
_MAIN = ("sku.description", "service.description", "project.id", "invoice.month")

MACROS = r"""
    -- Python's way of showing a list, turned into JSON token by token so that texts stay whole.
    create or replace macro gcp_python_to_json(text) as array_to_string(list_transform(
        regexp_extract_all(text, '(?s)''(?:[^''\\]|\\.)*''|"(?:[^"\\]|\\.)*"|[^''"]+|.'),
        lambda token: case
            when len(token) > 1 and token[1] in ('''', '"') then to_json(
                replace(replace(token[2:-2], '\''', ''''), '\\', '\')
            )::varchar
            else regexp_replace(
                replace(replace(replace(
                    regexp_replace(token, 'array\(|,\s*dtype=object\)', '', 'g'),
                    'None', 'null'), 'True', 'true'), 'False', 'false'),
                '\}\s*\{', '},{', 'g'
            )
        end
    ), '');
    create or replace macro gcp_json(text) as
        case when json_valid(text) then text else gcp_python_to_json(text) end;
    create or replace macro gcp_credits(text) as case
        when text is null or text in ('[]', 'null') then []::struct(amount double, type varchar)[]
        else try(from_json(gcp_json(text), '[{"amount": "DOUBLE", "type": "VARCHAR"}]'))
    end;
    create or replace macro gcp_labels(text) as case
        when text is null or text in ('[]', 'null') then []::struct(key varchar, value varchar)[]
        when starts_with(text, '{')
            then map_entries(try(from_json(gcp_json(text), '"MAP(VARCHAR, VARCHAR)"')))
        else try(from_json(gcp_json(text), '[{"key": "VARCHAR", "value": "VARCHAR"}]'))
    end;
    create or replace macro gcp_label(labels, wanted) as list_max(list_transform(
        list_filter(labels, lambda label: lower(label.key) = wanted), lambda label: label.value
    ));
    -- Seconds, milliseconds or microseconds since 1970 differ in size by far more than dates do.
    create or replace macro gcp_epoch(count) as case
        when count between 1e9 and 1e10 then make_timestamp((count * 1e6)::bigint)
        when count between 1e12 and 1e13 then make_timestamp((count * 1e3)::bigint)
        when count between 1e15 and 1e16 then make_timestamp(count::bigint)
    end;
    create or replace macro gcp_time(text) as case
        when text[5] <> '-' then gcp_epoch(try_cast(text as double))
        when ends_with(text, ' UTC') then try_cast(text[:-5] as timestamp)
        when ends_with(text, '+00:00') then try_cast(text[:-7] as timestamp)
        else try_cast(text as timestamptz)::timestamp
    end;
    create or replace macro gcp_millionths(amount) as try_cast(round(amount * 1000000) as bigint);
"""


def json_columns(*, is_nested: bool) -> dict[str, str]:
    """What to ask of a JSON file. It leaves out empty fields, so no sample can tell."""
    columns: dict[str, str] = {}
    members: dict[str, list[str]] = {}
    for path in PATHS:
        parent, _, member = path.partition(".")
        if member and is_nested:
            members.setdefault(parent, []).append(f'"{member}" VARCHAR')
        else:
            names = [path, path.replace(".", "_"), parent, *([member] if member in _BARE else [])]
            columns |= dict.fromkeys(names, "VARCHAR")
    return columns | {parent: f"STRUCT({', '.join(found)})" for parent, found in members.items()}


@dataclass(frozen=True)
class Fields:
    """SQL for each field, given a relation's column names and types."""

    columns: dict[str, str]

    def __contains__(self, path: str) -> bool:
        return bool(self._places(path))

    def named(self, name: str) -> list[str]:
        return [column for column in self.columns if folded(column) == folded(name)]

    def headings(self, path: str) -> list[str]:
        """The columns that hold just this field."""
        member = path.partition(".")[2]
        return self.named(path) + (self.named(member) if member in _BARE else [])

    def text(self, path: str) -> str:
        wrap = "to_json({})::varchar" if path in LISTS else "{}::varchar"
        found = [
            f"nullif(trim({sql}), '')" if kind in ("VARCHAR", "JSON") else wrap.format(sql)
            for sql, kind in self._places(path)
        ]
        text = f"coalesce({', '.join(found)})" if found else "null::varchar"
        # Pasted text has no-break spaces, which would make another SKU of the same one.
        return f"replace({text}, chr(160), ' ')" if path == "sku.description" else text

    def number(self, path: str) -> str:
        typed = [sql for sql, kind in self._places(path) if kind == "DOUBLE"]
        return typed[0] if typed else f"try_cast({self.text(path)} as double)"

    def time(self, path: str) -> str:
        typed = [sql for sql, kind in self._places(path) if kind.startswith("TIMESTAMP")]
        if path not in self:
            return "null::timestamp"
        return f"{typed[0]}::timestamp" if typed else f"gcp_time({self.text(path)})"

    def _places(self, path: str) -> list[tuple[str, str]]:
        places = [(identifier(column), self.columns[column]) for column in self.headings(path)]
        parent, _, member = path.partition(".")
        for column in self.named(parent) if member else []:
            whole, kind = identifier(column), self.columns[column]
            if kind.startswith("STRUCT"):
                if member_kind := _members(kind).get(member):
                    places.append((f"{whole}.{identifier(member)}", member_kind))
            elif kind in ("VARCHAR", "JSON"):
                inside = f"try(gcp_json({whole}) ->> {literal(member)})"
                itself = whole if path in _MAIN else "null"
                places.append((f"if(starts_with({whole}, '{{'), {inside}, {itself})", "VARCHAR"))
        return places


def _members(struct: str) -> dict[str, str]:
    kind = duckdb.dtype(struct)
    return {name: str(child) for name, child in kind.children} if kind.id == "struct" else {}
