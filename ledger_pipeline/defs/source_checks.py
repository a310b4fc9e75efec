"""The checks on a source's asset, and the step that evaluates them once the journal is posted."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from ledger_pipeline.defs.common import is_in_run, resource_of, verdict
from ledger_pipeline.defs.names import JOURNAL, Names
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.posting import shortfalls
from ledger_pipeline.posting.state import failing_sources

READABLE, POSTED, EXPLAINED = "is_readable", "is_posted", "is_explained"
ALL_POSTED = "all_sources_posted"
WARN = dg.AssetCheckSeverity.WARN
_DESCRIPTIONS = {
    READABLE: "The source could be read whole.",
    POSTED: "All that was read is in the ledger: dbt found no fault in it, no month is held, and "
    "every month that failed has been read again.",
    EXPLAINED: "No line is set aside, and nothing unexplained in it leaves a month incomplete.",
}


class SourceRefused(dg.Failure):
    """Dagster shows a partition as failed only if its run ends so."""

    def __init__(self, failures: dict[str, str]) -> None:
        super().__init__(_listed(failures), allow_retries=False)


def check_specs(key: dg.AssetKey) -> list[dg.AssetCheckSpec]:
    return [dg.AssetCheckSpec(n, asset=key, description=text) for n, text in _DESCRIPTIONS.items()]


def as_posted(
    ledger: Ledger, journal: Journal, name: str, key: dg.AssetKey
) -> list[dg.AssetCheckResult]:
    return [
        verdict(dg.AssetCheckKey(key, POSTED), shortfalls.unposted(ledger, journal, name)),
        verdict(
            dg.AssetCheckKey(key, EXPLAINED), shortfalls.unexplained(ledger, journal, name), WARN
        ),
    ]


def posting_check(names: Names) -> dg.AssetsDefinition:
    overall = dg.AssetCheckSpec(
        ALL_POSTED, asset=names.key(JOURNAL), description="No source failed or is held."
    )

    @dg.multi_asset_check(
        name=names.of("check_posting"),
        specs=[overall],
        required_resource_keys={names.ledger},
        # It may fail the run, and so goes last.
        op_tags={"dagster/priority": -1},
    )
    def check_posting(context: dg.AssetCheckExecutionContext) -> Iterator[Any]:
        ledger = resource_of(context, names).open()
        journal = ledger.journal()
        # Also for sources that are not among the run's assets, as in the last run of a backfill.
        for name in sorted(names.sources.keys() & ledger.settings.sources):
            yield from map(_evaluation, as_posted(ledger, journal, name, names.sources[name]))
        failures = {state.source: state.failure or "" for state in failing_sources(journal)}
        yield dg.AssetCheckResult(
            passed=not failures, description=_listed(failures) or None, metadata=failures
        )
        fail_if_refused(context, names, failures)

    return check_posting


def is_posting_checked(context: Any, names: Names) -> bool:
    checks = context.job_def.asset_layer.asset_graph.asset_check_keys
    return dg.AssetCheckKey(names.key(JOURNAL), ALL_POSTED) in checks


def fail_if_refused(context: Any, names: Names, failures: dict[str, str]) -> None:
    """Only for the sources that this run has read."""
    own = [name for name, key in names.sources.items() if is_in_run(context, key)]
    if refused := {name: why for name, why in failures.items() if name in own}:
        raise SourceRefused(refused)


def _listed(failures: dict[str, str]) -> str:
    return "\n".join(f"{name}: {cause}" for name, cause in failures.items())


def _evaluation(result: dg.AssetCheckResult) -> dg.AssetCheckEvaluation:
    """The form in which a step reports another step's check."""
    assert result.asset_key and result.check_name
    return dg.AssetCheckEvaluation(
        result.asset_key,
        result.check_name,
        result.passed,
        result.metadata,
        severity=result.severity,
        description=result.description,
    )
