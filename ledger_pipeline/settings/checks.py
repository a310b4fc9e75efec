"""Checks of settings against one another."""

import re
from collections.abc import Iterator
from itertools import combinations

from ledger_pipeline.core.hosts import expand_hosts
from ledger_pipeline.core.months import this_month
from ledger_pipeline.settings.model import Settings
from ledger_pipeline.settings.telemetry import PrometheusSource
from ledger_pipeline.settings.yamltext import Place, suggestion

LOG_SOURCE = "log"
"""The source of the rows that the `log` command appends."""

ATTRIBUTES = [
    *("source", "project", "model", "node_class"),
    *("account", "account_name", "project_name", "provider", "service", "region", "charge"),
    *("instance_type", "operation", "resource_id", "resource_group", "compartment"),
    *("cluster", "partition", "queue", "qos", "user", "group", "wckey", "reservation", "job_name"),
    *("namespace", "pod", "container", "hpc_job"),
]
"""What `project_from` and a rule's `when` may name, beside `tag:KEY` and a sheet's columns."""

Problems = Iterator[tuple[Place, str]]


def cross_checks(settings: Settings) -> Problems:
    if settings.start > this_month():
        yield ("start",), f"{settings.start} has not begun yet"
    yield from _source_names(settings)
    yield from _references(settings)
    yield from _repeated_series(settings)
    yield from _inventory(settings)
    yield from _rates(settings)
    yield from _budgets(settings)
    yield from _attributes(settings)


def _source_names(settings: Settings) -> Problems:
    claimed: set[str] = set()
    for name, source in settings.sources.items():
        if name == LOG_SOURCE:
            yield ("sources", name), "this name belongs to the rows of the `log` command"
        if not re.fullmatch(r"\w[\w. -]{0,63}", name):
            yield ("sources", name), "use up to 64 letters, digits, spaces and . _ - in a name"
        if former := source.renamed_from:
            if former in settings.sources or former in claimed or former == LOG_SOURCE:
                yield ("sources", name, "renamed_from"), f"{former!r} is still in use"
            claimed.add(former)


def _references(settings: Settings) -> Problems:
    sources = settings.sources
    bills = [name for name, source in sources.items() if source.family in ("bill", "typed")]
    holders = [
        name for name, source in sources.items() if not source.observes and source.family != "typed"
    ]
    for name, source in sources.items():
        if source.billed_by and source.billed_by not in [*bills, LOG_SOURCE]:
            cause = (
                f"{source.billed_by!r} is not a bill or sheet{suggestion(source.billed_by, bills)}"
            )
            yield ("sources", name, "billed_by"), cause
        if source.billed_by and source.family in ("bill", "typed"):
            yield ("sources", name, "billed_by"), "only a scheduler or telemetry can be billed"
        if source.observes and source.observes not in holders:
            cause = f"{source.observes!r} is not a source that holds devices"
            yield ("sources", name, "observes"), cause + suggestion(source.observes, holders)
        if source.observes and source.family != "telemetry":
            yield ("sources", name, "observes"), "only telemetry can observe another source"
        if source.rate is not None and source.family != "typed":
            if source.effective_ownership == "owned":
                yield ("sources", name, "rate"), "owned capacity costs 0; add `ownership: rented`"
        elif source.family in ("scheduler", "telemetry") and source.ownership == "rented":  # noqa: SIM102
            if not (source.billed_by or source.observes):
                cause = "it is rented but reports no money; give it a `rate` or `billed_by`"
                yield ("sources", name), cause
    for index, lump in enumerate(settings.prepaid):
        if lump.source not in bills:
            cause = f"{lump.source!r} is not a bill{suggestion(lump.source, bills)}"
            yield ("prepaid", index, "source"), cause
        if lump.to < lump.from_:
            yield ("prepaid", index, "to"), "it is before `from`"


def _repeated_series(settings: Settings) -> Problems:
    readers = [(n, s) for n, s in settings.sources.items() if isinstance(s, PrometheusSource)]
    for (first, one), (name, other) in combinations(readers, 2):
        since = max(settings.start, one.since or "", other.since or "")
        is_concurrent = all(since <= until for until in (one.until, other.until) if until)
        if is_concurrent and one.observes == other.observes and one.series() == other.series():
            cause = (
                f"it reads the same Prometheus with the same selector as {first!r}, so every hour "
                "would count twice. Remove one, give each its own `selector`, or part them with "
                "`since` and `until`"
            )
            yield ("sources", name), cause


def _inventory(settings: Settings) -> Problems:
    names = [*settings.sources, LOG_SOURCE]
    for index, node in enumerate(settings.nodes):
        if node.source and node.source not in names:
            cause = f"{node.source!r} is not a source{suggestion(node.source, names)}"
            yield ("nodes", index, "source"), cause
        if node.since and node.until and node.until < node.since:
            yield ("nodes", index, "until"), "it is before `since`"
        try:
            expand_hosts(node.hosts or "")
        except ValueError as error:
            yield ("nodes", index, "hosts"), str(error)


def _rates(settings: Settings) -> Problems:
    seen = set()
    for index, rate in enumerate(settings.rates):
        if rate.currency == settings.currency:
            yield ("rates", index), f"{rate.currency} is the ledger's own currency"
        if (rate.currency, rate.from_) in seen:
            yield ("rates", index), f"{rate.currency} already has a rate from {rate.from_}"
        seen.add((rate.currency, rate.from_))


def _budgets(settings: Settings) -> Problems:
    for index, budget in enumerate(settings.budgets):
        if budget.window.is_empty:
            yield ("budgets", index, "until"), "it is before `since`"
        if any(
            (other.project or "").lower() == (budget.project or "").lower()
            and not (other.window & budget.window).is_empty
            for other in settings.budgets[:index]
        ):
            whose = repr(budget.project) if budget.project else "the fleet"
            yield (
                ("budgets", index),
                f"{whose} has a budget already; part them with `since` and `until`",
            )


def _attributes(settings: Settings) -> Problems:
    """A misspelt attribute would match nothing, and say nothing."""
    sheets = {name for name, source in settings.sources.items() if source.family == "typed"}
    named: dict[Place, str] = {
        ("sources", name, "project_from"): source.project_from
        for name, source in settings.sources.items()
        if source.project_from and name not in sheets
    }
    for index, rule in enumerate([] if sheets else settings.rules):
        named |= {("rules", index, "when", attribute): attribute for attribute in rule.when}
    for place, attribute in named.items():
        if attribute not in ATTRIBUTES and not re.fullmatch("tag:.+", attribute):
            yield (
                place,
                f"no source has this attribute{suggestion(attribute, [*ATTRIBUTES, 'tag:KEY'])}",
            )
