"""Which of the ledger's rows a record is about."""

from collections.abc import Iterator, Sequence

from ledger_pipeline.core.duck import Connection, literal
from ledger_pipeline.settings.yamltext import suggestion

ALL = "all"
"""Among `scope.workloads`: the whole ledger, with whatever work starts later."""
_LABELS = """select distinct unnest([project, purpose]) as label from ledger_rows
where purpose != 'NOT-RUN' order by 1"""


def covers_all(workloads: Sequence[str]) -> bool:
    return ALL in map(str.lower, workloads)


def _labels(db: Connection) -> dict[str, str]:
    return {label.lower(): label for (label,) in db.execute(_LABELS).fetchall()}


def narrowed_to(db: Connection, workloads: Sequence[str]) -> list[str]:
    """Empty for the whole ledger. Once one name is a project or purpose all of them count, since
    the others may be work that has yet to start."""
    is_named = _labels(db).keys() & map(str.lower, workloads)
    return list(workloads) if is_named and not covers_all(workloads) else []


def is_among(workloads: Sequence[str]) -> str:
    """A condition on `ledger_rows`."""
    names = ", ".join(f"lower({literal(name)})" for name in workloads)
    return f"(lower(project) in ({names}) or lower(purpose) in ({names}))"


def scope_warnings(db: Connection, workloads: Sequence[str]) -> Iterator[str]:
    if covers_all(workloads) or not (labels := _labels(db)):
        return
    narrowed = narrowed_to(db, workloads)
    effect = "it counts only once it is one" if narrowed else "the whole ledger is watched"
    for name in workloads:
        if name.lower() not in labels:
            hint = suggestion(name, list(labels.values())) or "."
            yield f"The workload {name} is no project or purpose of the ledger, so {effect}{hint}"
    others = "select 1 from ledger_rows where device_hours > 0 and not {} limit 1"
    if narrowed and db.execute(others.format(is_among(narrowed))).fetchone():
        yield (
            f"Only the hours and rent of {', '.join(narrowed)} are measured and watched, so the "
            f"demand cases and the triggers' bounds must be theirs. `{ALL}` names the whole ledger."
        )
