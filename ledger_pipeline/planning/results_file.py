"""Benchmark results, one line per configuration. docs/planning.md describes the columns."""

from decimal import Decimal
from pathlib import Path
from unicodedata import normalize

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.cells import is_blank, quoted
from ledger_pipeline.files.numbers import currency_of
from ledger_pipeline.files.saved import SavedFile
from ledger_pipeline.files.table import Row, Table, raise_all, read_table
from ledger_pipeline.files.text import folded
from ledger_pipeline.planning.sizing import Candidate, Target

MARK_HINT = "give --decimal-mark . or --decimal-mark ,"

_HEADINGS = {
    "configuration": ["configuration", "candidate", "config", "name"],
    "devices": ["devices", "gpus"],
    "throughput": ["throughput", "accepted_tasks_per_hour"],
    "throughput_per_device": ["throughput_per_device", "accepted_tasks_per_gpu_hour"],
    "latency_seconds": ["p95_latency_seconds", "latency_seconds", "p95_latency_s", "latency_s"],
    "latency_ms": ["p95_latency_ms", "latency_ms"],
    "quality_gate": ["quality_gate", "quality"],
    "cost": ["cost", "price", "cost_per_hour", "cost_per_month"],
    "quote": ["quote", "quote_id"],
}
_NEEDED_FOR = {
    "min_throughput": ("throughput", "throughput_per_device"),
    "max_latency": ("latency_seconds", "latency_ms"),
    "max_cost": ("cost",),
}
_FIGURES = ["devices", *(name for names in _NEEDED_FOR.values() for name in names)]
_GATE = dict.fromkeys(["pass", "passed", "yes", "y", "true", "ok", "1"], True) | dict.fromkeys(
    ["fail", "failed", "no", "n", "false", "0"], False
)


def read_candidates(path: Path, target: Target, decimal_mark: str | None = None) -> list[Candidate]:
    # Totals are looked for under `devices`, or a candidate named `8 GPUs total` would be dropped.
    required = ["devices", "configuration", "quality_gate"]
    table = read_table(
        SavedFile.at(path), _HEADINGS, required, with_units=["cost"], may_omit=["quote"]
    )
    table.rows = [row for row in table.rows if not _is_total(row)]
    _check_table(table, target)
    columns = {name: table.numbers(name, decimal_mark, MARK_HINT) for name in _FIGURES}
    candidates, problems = [], []
    lines: dict[str, int] = {}
    for index, row in enumerate(table.rows):
        try:
            candidate = _candidate(row, {name: values[index] for name, values in columns.items()})
            if line := lines.get(name := candidate.configuration.casefold()):
                raise row.error(f"duplicate configuration: it is also on line {line}; keep one")
            lines[name] = row.line
            candidates.append(candidate)
        except LedgerError as error:
            problems.append(error)
    raise_all(problems)
    return candidates


def _is_total(row: Row) -> bool:
    return "total" in folded(row.text("configuration")) and is_blank(row["quality_gate"])


def _check_table(table: Table, target: Target) -> None:
    if not table.rows:
        raise LedgerError("there are no candidates below the header", file=table.name)
    for bound in target.stated():
        if not set(_NEEDED_FOR[bound]) & set(table.headings):
            headings = " or ".join(_HEADINGS[name][0] for name in _NEEDED_FOR[bound])
            raise LedgerError(
                f"--{bound.replace('_', '-')} needs a column headed {headings}", file=table.name
            )
    currencies = {code for cell in table.column("cost") if (code := currency_of(cell))}
    if len(currencies - ({"$"} if "USD" in currencies else set())) > 1:
        raise LedgerError(
            f"the costs are in several currencies ({', '.join(sorted(currencies))}); use one",
            file=table.name,
        )


def _candidate(row: Row, figures: dict[str, Decimal | None]) -> Candidate:
    if not row.text("configuration"):
        raise row.error("the configuration has no name")
    for name, value in figures.items():
        if value is not None and value < 0:
            raise row.error(f"{row.headings[name]} {row[name]} is negative")
    if not (devices := figures["devices"]):
        raise row.error("the number of devices must be given, and above 0")
    throughput, latency = figures["throughput"], figures["latency_seconds"]
    if throughput is None and (each := figures["throughput_per_device"]) is not None:
        throughput = each * devices
    if latency is None and (milliseconds := figures["latency_ms"]) is not None:
        latency = milliseconds / 1000
    return Candidate(
        configuration=row.text("configuration"),
        devices=devices,
        throughput=throughput,
        latency_seconds=latency,
        passes_quality_gate=_gate(row),
        cost=figures["cost"],
        quote=None if is_blank(row["quote"]) else row.text("quote"),
    )


def _gate(row: Row) -> bool | None:
    cell = row["quality_gate"]
    if is_blank(cell):
        return None
    if (passes := _GATE.get(normalize("NFKC", str(cell)).casefold().rstrip("."))) is None:
        raise row.error(f"the quality gate {quoted(cell)} is neither pass nor fail")
    return passes
