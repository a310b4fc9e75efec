"""The facts of a Google Cloud bill, which are the same whether BigQuery or a file gave them.

The export only grows, one batch of lines per `export_time`, and its lines have no identifier. So a
fact is the sum of what one batch says about one hour. Meeting it again changes nothing, a late
line or a correction comes in another batch and adds, and the view with most lines is the whole one.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ledger_pipeline.core.duck import literal
from ledger_pipeline.core.months import Window
from ledger_pipeline.journal.fact_tables import FactTable
from ledger_pipeline.sources.bills.signs import matches
from ledger_pipeline.sources.gcp.skus import SERVICE_PATTERN

if TYPE_CHECKING:
    from ledger_pipeline.sources.collection import Collection

# Google bills in millionths. Summing them as integers is exact in BigQuery and DuckDB alike.
MILLION = 1_000_000
TIME_UNITS = ("seconds", "second", "s", "minutes", "minute", "hours", "hour", "h")
MACHINE_LABEL = "compute.googleapis.com/machine_spec"
UNUSED_LABEL = "compute.googleapis.com/is_unused_reservation"
SPEND_COMMITMENT_CREDIT = "COMMITTED_USAGE_DISCOUNT_DOLLAR_BASE"

# The attributes that `project_from` and the rules may name, and their fields. The models add
# `account`, `instance_type`, `charge` and `provider`, and labels are `tag:KEY`.
ATTRIBUTE_FIELDS = {
    "project_name": "project.name",
    "service": "service.description",
    "region": "location.region",
}
# Where `tag:KEY` is looked for, in order.
LABEL_FIELDS = ("labels", "tags", "project.labels")

_PERIOD = "strftime(usage_start_at, '%Y-%m')"
_INVOICE = "(invoice_month[:4] || '-' || invoice_month[5:])"
_AMOUNT = "DECIMAL(38, 6)"
_BATCH = {
    "period": "VARCHAR",
    "usage_start_at": "TIMESTAMP",
    # To the second, since some tools drop the fraction. Null where an extract leaves it out.
    "exported_at": "TIMESTAMP",
    "billing_month": "VARCHAR",
    "currency": "VARCHAR",
    "is_detailed": "BOOLEAN",
}
_CHARGE = {"sku": "VARCHAR", "project": "VARCHAR", "is_negative": "BOOLEAN"}
# What tells the lines of a fact apart stays out of its key, so that asking for another label
# divides the same fact anew and does not make a second one.
_DETAILS = {
    "usage_end_at": "TIMESTAMP",
    "cost_type": "VARCHAR",
    "attributes": "VARCHAR",
    "machine_type": "VARCHAR",
    "is_unused": "BOOLEAN",
    "is_plain_host": "BOOLEAN",
    "has_spend_commitment": "BOOLEAN",
    "usage_unit": "VARCHAR",
    "pricing_unit": "VARCHAR",
}
# Quantities are null unless their unit is one of time; credits, if the extract has none.
_SUMS = ("usage_amount", "pricing_amount", "cost", "credits", "promotions")
_PART = _DETAILS | dict.fromkeys(_SUMS, _AMOUNT) | {"lines": "BIGINT"}
# A JSON array that stands for the files that a fact was summed from, if all were numbered shards.
_SHARDS = {"shards": "VARCHAR"}

CHARGES = FactTable(
    name="gcp_charges",
    columns=_BATCH
    | _CHARGE
    | {"account": "VARCHAR", "lines": "BIGINT"}
    | {"parts": f"STRUCT({', '.join(map(' '.join, _PART.items()))})[]"}
    | _SHARDS,
    key=(*_BATCH, *_CHARGE),
    rank="lines",
    incidental=("shards",),
    billed_in="billing_month",
)
BATCHES = FactTable(
    name="gcp_batches",
    columns=_BATCH
    | {"usage_end_at": "TIMESTAMP", "lines": "BIGINT", "usage_lines": "BIGINT", "total": _AMOUNT}
    | _SHARDS,
    key=tuple(_BATCH),
    rank="lines",
    incidental=("shards",),
)


def label_keys(attributes: Iterable[str]) -> dict[str, str]:
    """Each `tag:KEY` attribute with the key to look for, in lower case."""
    return {name: name[4:].lower() for name in sorted(attributes) if name.lower()[:4] == "tag:"}


def attribute_names(attributes: Iterable[str]) -> list[str]:
    """Those wanted that a reading supplies, and the service, as its columns `attribute_0`..."""
    wanted = sorted(attributes)
    fields = [name for name in wanted if name in ATTRIBUTE_FIELDS]
    return list(dict.fromkeys([*fields, *label_keys(wanted), "service"]))


def owed_months(collection: "Collection[Any]") -> Window:
    return collection.ledger.settings.window_of(collection.name)


def is_wanted_sql(collection: "Collection[Any]") -> str:
    """Lines go by their usage. One that lies before or after the ledger is never posted, but is
    collected with its invoice, which would not add up without it."""

    def within(month: str, window: Window) -> str:
        return f"{month} between '{window.first}' and '{window.last or '9999-12'}'"

    return f"""({within(_PERIOD, collection.window)} or (
        not {within(_PERIOD, owed_months(collection))} and {within(_INVOICE, collection.window)}
    ))"""


def offer(collection: "Collection[Any]", reading: str) -> None:
    for table, facts in facts_sql(collection, reading).items():
        collection.add(table, facts)


def facts_sql(collection: "Collection[Any]", reading: str) -> dict[FactTable, str]:
    """Queries for the facts in a table or subquery of lines, or of sums of alike lines.

    It has the columns of `query.lines_sql`, and `is_detailed`. `sku` is null on lines that are
    not worth keeping, which then count only towards the bill's total.
    """
    tidy = _tidy_sql(reading, collection.attributes)
    lines = f"({tidy} where {is_wanted_sql(collection)})"
    batch, charge = ", ".join(_BATCH), ", ".join(_CHARGE)
    sums = ", ".join(f"{_units(f'sum({name})')} as {name}" for name in _SUMS)
    return {
        CHARGES: f"""select {batch}, {charge}, min(account) as account, sum(lines) as lines,
            list_sort(list(struct_pack({", ".join(_PART)}))) as parts
        from (
            select {batch}, {charge}, {", ".join(_DETAILS)}, {sums},
                min(account) as account, sum(lines)::bigint as lines
            from {lines} where sku is not null group by all
        )
        group by all""",
        BATCHES: f"""select {batch}, max(usage_end_at) as usage_end_at, sum(lines) as lines,
            sum(if(cost_type = 'regular', lines, 0)) as usage_lines,
            {_units("sum(cost + coalesce(credits, 0))")} as total
        from {lines} group by all""",
    }


def _units(millionths: str) -> str:
    return f"({millionths}::decimal(30, 0) * 0.000001)::{_AMOUNT}"


def _tidy_sql(reading: str, wanted: frozenset[str]) -> str:
    texts = {name: f"nullif(attribute_{n}, '')" for n, name in enumerate(attribute_names(wanted))}
    if "service" not in wanted:
        service = texts["service"]
        texts["service"] = f"if({matches(SERVICE_PATTERN, service)}, {service}, null)"
    pairs = [f"{literal(name)}, {text}" for name, text in texts.items()]
    return f"""
        select
            {_PERIOD} as period,
            coalesce({_INVOICE}, period) as billing_month,
            * replace (
                date_trunc('second', exported_at) as exported_at,
                coalesce(usage_end_at, usage_start_at + interval 1 hour) as usage_end_at,
                upper(currency) as currency,
                coalesce(lower(cost_type), 'regular') as cost_type,
                nullif(project, '') as project
            ),
            json_merge_patch('{{}}', json_object({", ".join(pairs)}))::varchar as attributes
        from {reading}
    """
