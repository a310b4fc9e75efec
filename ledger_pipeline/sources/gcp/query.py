"""The SQL that BigQuery runs. It filters and sums there, so that only sums travel.

Credits and labels are read in subqueries: joining them would repeat or drop a line's cost. Every
value travels as a query parameter.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from ledger_pipeline.sources.gcp import facts
from ledger_pipeline.sources.gcp.skus import (
    ATTACHED_PATTERN,
    MACHINE_PATTERN,
    PLAIN_HOST_PATTERN,
    SERVICE_PATTERN,
)

_KEPT_ONLY = (
    "sku", "account", "project", "is_negative", "machine_type", "is_unused",
    "is_plain_host", "has_spend_commitment", "usage_unit", "pricing_unit",
)  # fmt: skip


@dataclass(frozen=True)
class Export:
    """The table, as BigQuery describes it."""

    name: str
    fields: frozenset[str]
    """Dotted paths, such as `sku.description`."""
    is_partitioned: bool
    """By ingestion time, as Google's own tables are. A view or a copy may not be."""

    @property
    def is_detailed(self) -> bool:
        return "resource" in self.fields

    def field(self, path: str, kind: str = "STRING") -> str:
        return f"line.{path}" if path in self.fields else f"CAST(NULL AS {kind})"

    def label(self, path: str, key: str) -> str:
        if path not in self.fields:
            return "CAST(NULL AS STRING)"
        return (
            f"(SELECT MAX(item.value) FROM UNNEST(line.{path}) AS item "
            f"WHERE LOWER(item.key) = {key})"
        )

    def rows(self) -> str:
        """Late lines may sit in a later partition than their usage, so only the start is bounded.
        Lines that are still being written have no partition yet."""
        pruning = "AND (_PARTITIONTIME >= @first_partition OR _PARTITIONTIME IS NULL)"
        return f"""`{self.name}` AS line
            WHERE line.usage_start_time >= @usage_from AND line.usage_start_time < @usage_until
            {pruning if self.is_partitioned else ""}"""


def days_sql(export: Export) -> str:
    """A stamp for each day of usage, from the two narrowest columns."""
    return f"""
        SELECT
            DATE(line.usage_start_time) AS usage_date,
            COUNT(*) AS lines,
            MAX(line.export_time) AS exported_at
        FROM {export.rows()}
        GROUP BY 1
    """


def text_parameters(attributes: Iterable[str], candidates: str) -> dict[str, str]:
    """The parameters of `lines_sql`, beside the range of times."""
    keys = facts.label_keys(attributes).values()
    return {
        "candidates": candidates,
        "plain_host": PLAIN_HOST_PATTERN,
        "machines": MACHINE_PATTERN,
        "services": SERVICE_PATTERN,
        "attached": ATTACHED_PATTERN,
    } | {f"label_{number}": key for number, key in enumerate(keys)}


def lines_sql(export: Export, attributes: Iterable[str]) -> str:
    """Sums per batch and hour: by SKU for the lines worth keeping, and one for all the rest."""
    named = _attributes(export, attributes)
    details = [f"IF(line.is_kept, line.{name}, NULL) AS {name}" for name in (*_KEPT_ONLY, *named)]
    groups = ["usage_start_at", "usage_end_at", "exported_at", "invoice_month", "currency"]
    groups = [f"line.{name}" for name in (*groups, "cost_type")] + details
    return f"""
        WITH picked AS (
            SELECT {", ".join(f"{sql} AS {name}" for name, sql in (_picks(export) | named).items())}
            FROM {export.rows()}
        ),
        marked AS (
            SELECT picked.*, picked.is_candidate OR picked.is_plain_host AS is_kept FROM picked
        )
        SELECT
            {", ".join(groups)},
            SUM(IF(line.is_kept, line.usage_amount, NULL)) AS usage_amount,
            SUM(IF(line.is_kept, line.pricing_amount, NULL)) AS pricing_amount,
            SUM(line.cost) AS cost,
            SUM(line.credits) AS credits,
            SUM(line.promotions) AS promotions,
            COUNT(*) AS lines
        FROM marked AS line
        GROUP BY {", ".join(str(number + 1) for number in range(len(groups)))}
    """


def _picks(export: Export) -> dict[str, str]:
    pricing_amount = export.field("usage.amount_in_pricing_units", "FLOAT64")
    pricing_unit = export.field("usage.pricing_unit")
    unused = export.label("system_labels", f"'{facts.UNUSED_LABEL}'")
    machine_type = export.label("system_labels", f"'{facts.MACHINE_LABEL}'")
    is_on_a_machine = f"REGEXP_CONTAINS(COALESCE({machine_type}, ''), @machines)"
    is_of_a_service = (
        f"REGEXP_CONTAINS(COALESCE({export.field('service.description')}, ''), @services)"
    )
    spend_commitment = _credits(f"credit.type = '{facts.SPEND_COMMITMENT_CREDIT}'")
    return {
        "usage_start_at": "line.usage_start_time",
        "usage_end_at": export.field("usage_end_time", "TIMESTAMP"),
        "exported_at": "line.export_time",
        "invoice_month": export.field("invoice.month"),
        "currency": "line.currency",
        "cost_type": export.field("cost_type"),
        "sku": "line.sku.description",
        "account": export.field("billing_account_id"),
        "project": export.field("project.id"),
        "is_candidate": f"({_says('@candidates')} OR {is_on_a_machine} OR {is_of_a_service})",
        "is_plain_host": _is_plain_host(export),
        "is_negative": "(line.cost < 0 OR COALESCE(line.usage.amount, 0) < 0)",
        "machine_type": machine_type,
        "is_unused": f"COALESCE(LOWER({unused}) = 'true', FALSE)",
        "has_spend_commitment": f"({spend_commitment} != 0)",
        "usage_unit": "LOWER(line.usage.unit)",
        "pricing_unit": f"LOWER({pricing_unit})",
        "usage_amount": _time("line.usage.amount", "line.usage.unit"),
        "pricing_amount": _time(pricing_amount, pricing_unit),
        "cost": _millionths("line.cost"),
        "credits": _credits("TRUE"),
        "promotions": _credits("credit.type = 'PROMOTION'"),
    }


def _attributes(export: Export, attributes: Iterable[str]) -> dict[str, str]:
    labels = list(facts.label_keys(attributes))
    columns = {}
    for number, name in enumerate(facts.attribute_names(attributes)):
        if name in labels:
            key = f"@label_{labels.index(name)}"
            places = ", ".join(export.label(path, key) for path in facts.LABEL_FIELDS)
            columns[f"attribute_{number}"] = f"COALESCE({places})"
        else:
            columns[f"attribute_{number}"] = export.field(facts.ATTRIBUTE_FIELDS[name])
    return columns


def _is_plain_host(export: Export) -> str:
    if not export.is_detailed:
        return "FALSE"
    names = (f"NULLIF({export.field(f'resource.{part}')}, '')" for part in ("global_name", "name"))
    machine = f"COALESCE({', '.join(names)})"
    return f"""(
        {machine} IS NOT NULL AND {_says("@plain_host")} AND LOGICAL_OR({_says("@attached")})
        OVER (PARTITION BY line.usage_start_time, {export.field("project.id")}, {machine})
    )"""


def _says(pattern: str) -> str:
    return f"REGEXP_CONTAINS(LOWER(COALESCE(line.sku.description, '')), {pattern})"


def _millionths(amount: str) -> str:
    return f"CAST(ROUND({amount} * {facts.MILLION}) AS INT64)"


def _time(amount: str, unit: str) -> str:
    return f"IF(LOWER({unit}) IN {facts.TIME_UNITS}, {_millionths(amount)}, NULL)"


def _credits(condition: str) -> str:
    return (
        f"(SELECT COALESCE(SUM({_millionths('credit.amount')}), 0) "
        f"FROM UNNEST(line.credits) AS credit WHERE {condition})"
    )
