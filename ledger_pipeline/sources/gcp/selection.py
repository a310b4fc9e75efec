"""The SQL that turns an extract's records into lines, as `query` does for BigQuery.

It goes in three steps: the fields as text under their own paths, such as "sku.description"; what
is parsed from those; and the columns of `gcp_lines`.
"""

from dataclasses import dataclass

from ledger_pipeline.core.disk import digest_of
from ledger_pipeline.core.duck import identifier, literal
from ledger_pipeline.files.relation import Relation
from ledger_pipeline.files.text import folded
from ledger_pipeline.sources.gcp import facts
from ledger_pipeline.sources.gcp.fields import PATHS, Fields
from ledger_pipeline.sources.gcp.skus import (
    ATTACHED_PATTERN,
    MACHINE_PATTERN,
    PLAIN_HOST_PATTERN,
    SERVICE_PATTERN,
)

# With its start, batch and invoice, these tell a line from others when extracts overlap.
_IDENTITY = """hash(
    billing_account_id, "sku.id", "sku.description", "project.id", "location.region",
    "location.zone", "resource.name", "resource.global_name", used, priced, paid,
    list_sort("labels list"), list_sort("system_labels list")
)"""
_LABELS = ("system_labels", *facts.LABEL_FIELDS)
_HAS_OTHER_SIGNS = f"""coalesce(
    regexp_matches(system_labels, {literal(MACHINE_PATTERN)})
    or regexp_matches("service.description", {literal(SERVICE_PATTERN)}), false
)"""
# When each field is at fault.
_FAULTS = {
    "usage_start_time": "(year(usage_start_at) between 2000 and 2999) is not true",
    "usage_end_time": """usage_end_time is not null and
        (usage_end_at between usage_start_at and usage_start_at + interval 366 day) is not true""",
    "export_time": "exported_at is null and export_time is not null",
    "cost": "gcp_millionths(paid) is null",
    # Tax and rounding have no SKU, but metered time without one might be an accelerator's.
    "sku.description": f"""used <> 0 and "sku.description" is null
        and lower("usage.unit") in {facts.TIME_UNITS}
        and coalesce(lower(cost_type), 'regular') = 'regular'""",
    "currency": "len(currency) is distinct from 3",
    "invoice.month": r"not regexp_matches(invoice_month, '^2\d\d\d(0[1-9]|1[0-2])$')",
    "credits": """credit_list is null or len(
        list_filter(credit_list, lambda credit: gcp_millionths(credit.amount) is null)
    ) > 0""",
    "usage.amount": 'is_kept and "usage.amount" is not null and isfinite(used) is not true',
    "usage.amount_in_pricing_units": """is_kept and "usage.amount_in_pricing_units" is not null
        and isfinite(priced) is not true""",
    **{path: f'is_kept and "{path} list" is null' for path in _LABELS},
}  # fmt: skip


@dataclass(frozen=True)
class Selection:
    candidates: str
    """The pattern of the SKUs worth keeping."""
    attributes: frozenset[str] = frozenset()
    tells_lines_apart: bool = False
    """Labels are costly to compare, and with one extract there is nothing to compare."""

    def sql(self, extract: Relation, number: int, record: str = "null") -> str:
        """`number` is the file's, and `record` is SQL for a line's own."""
        fields = Fields(extract.columns)
        layout = digest_of([extract.format, sorted(map(folded, extract.columns))])
        kept = [f"if(is_kept, {sql}, null) as {name}" for name, sql in self._details().items()]
        faults = [
            f"""when {fault} then concat('{path}=', left("{path}", 99))"""
            for path, fault in _FAULTS.items()
        ]
        return f"""
            select
                {number} as file, record, '{layout}' as layout, has_resource,
                {_IDENTITY} as identity,
                usage_start_at, usage_end_at, exported_at, invoice_month, currency, cost_type,
                gcp_millionths(paid) as cost,
                {_credit_sum("true") if "credits" in fields else "null::bigint"} as credits,
                is_candidate,
                {", ".join(kept)},
                case {" ".join(faults)} end as problem
            from (select *, {self._parsed(fields)} from ({_texts_sql(extract, fields, record)}))
        """

    def _parsed(self, fields: Fields) -> str:
        columns = {
            "invoice_month": r"""regexp_replace("invoice.month", '\.0$|[-,.\pZ]', '', 'g')""",
            "credit_list": "gcp_credits(credits)",
            "machine_name": 'coalesce("resource.global_name", "resource.name")',
            "is_candidate": f"{_says(self.candidates)} or {_HAS_OTHER_SIGNS}",
            "is_plain": f"machine_name is not null and {_says(PLAIN_HOST_PATTERN)}",
            "is_kept": "is_candidate or is_plain",
        }
        for path in _LABELS:
            is_compared = self.tells_lines_apart and path in ("labels", "system_labels")
            is_read = is_compared or path == "system_labels" or facts.label_keys(self.attributes)
            text = f'"{path}"' if is_compared else f'if(is_kept, "{path}", null)'
            nothing = "[]::struct(key varchar, value varchar)[]"
            columns[f"{path} list"] = (
                f"gcp_labels({text})" if is_read and path in fields else nothing
            )
        return ", ".join(f'{sql} as "{name}"' for name, sql in columns.items())

    def _details(self) -> dict[str, str]:
        """What is worked out only for the lines worth keeping."""
        unused = _label("system_labels", facts.UNUSED_LABEL)
        spend_commitment = _credit_sum(f"upper(credit.type) = '{facts.SPEND_COMMITMENT_CREDIT}'")
        details = {
            "sku": '"sku.description"',
            "account": "billing_account_id",
            "project": '"project.id"',
            "machine": "machine_name",
            "is_attached": _says(ATTACHED_PATTERN),
            "may_be_host": "is_plain",
            "is_negative": "paid < 0 or coalesce(used, 0) < 0",
            "machine_type": _label("system_labels", facts.MACHINE_LABEL),
            "is_unused": f"coalesce(lower({unused}) = 'true', false)",
            "has_spend_commitment": f"{spend_commitment} <> 0",
            "usage_unit": 'lower("usage.unit")',
            "pricing_unit": 'lower("usage.pricing_unit")',
            "usage_amount": _time("used", "usage.unit"),
            "pricing_amount": _time("priced", "usage.pricing_unit"),
            "promotions": _credit_sum("upper(credit.type) = 'PROMOTION'"),
        }
        keys = facts.label_keys(self.attributes)
        for number, name in enumerate(facts.attribute_names(self.attributes)):
            if name in keys:
                found = (_label(path, keys[name]) for path in facts.LABEL_FIELDS)
                details[f"attribute_{number}"] = f"coalesce({', '.join(found)})"
            else:
                details[f"attribute_{number}"] = identifier(facts.ATTRIBUTE_FIELDS[name])
        return details


def _texts_sql(extract: Relation, fields: Fields, record: str) -> str:
    return f"""
        select
            {record}::bigint as record,
            {_has_resource(extract, fields)} as has_resource,
            {fields.time("usage_start_time")} as usage_start_at,
            {fields.time("usage_end_time")} as usage_end_at,
            {fields.time("export_time")} as exported_at,
            {fields.number("cost")} as paid,
            {fields.number("usage.amount")} as used,
            {fields.number("usage.amount_in_pricing_units")} as priced,
            {", ".join(f'{fields.text(path)} as "{path}"' for path in PATHS)}
        from {extract.sql}
        where {is_a_line(extract, fields)}
    """


def is_a_line(extract: Relation, fields: Fields) -> str:
    """Spreadsheets add empty rows and totals, and `cat` repeats the header."""
    if extract.format != "csv":
        return "true"
    cells = ", ".join(map(fields.text, ("usage_start_time", "sku.description", "currency")))
    first, heading = next(iter(extract.columns)), fields.headings("usage_start_time")[0]
    label = f"concat_ws(' ', {identifier(first)}, {cells})"
    return f"""case
        when {identifier(heading)}[1] between '0' and '9' then true
        when trim({identifier(heading)}) = {literal(heading.strip())} then false
        when regexp_matches({label}, '(?i)^(grand )?(total|sum)') then false
        else coalesce({cells}, {fields.text("cost")}) is not null
    end"""


def _has_resource(extract: Relation, fields: Fields) -> str:
    """Only the detailed export has the field. In JSON, only its presence on a line shows it."""
    if not extract.format.startswith("json"):
        return str("resource.name" in fields or "resource.global_name" in fields)
    columns = [name for name in extract.columns if name.startswith("resource")]
    return f"({' or '.join(f'{identifier(name)} is not null' for name in columns)})"


def _time(amount: str, unit: str) -> str:
    return f'if(lower("{unit}") in {facts.TIME_UNITS}, gcp_millionths({amount}), null)'


def _says(pattern: str) -> str:
    return f"""regexp_matches(lower(coalesce("sku.description", '')), {literal(pattern)})"""


def _label(path: str, key: str) -> str:
    return f'gcp_label("{path} list", {literal(key)})'


def _credit_sum(condition: str) -> str:
    return f"""coalesce(list_sum(list_transform(
        credit_list, lambda credit: if({condition}, gcp_millionths(credit.amount), 0)
    )), 0)::bigint"""
