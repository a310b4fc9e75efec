"""Finished jobs on which two exports disagree.

An export does not say when it was made, so the record that ranks higher stands, with a warning.
Of two that rank alike the later to arrive stands, and two that arrive together are refused.
"""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf
from typing import Any

from ledger_pipeline.core.duck import fetch_value
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.journal.records import Facts
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.schedulers.tables import JOBS

OFFERED = f"offered_{JOBS.name}"
_ATTEMPT = f"hash({', '.join(JOBS.key)})"
# Forms of one export spell a GPU's type differently, and cut a long account short with a plus.
_FIGURES = {
    "end": "end_at",
    "GPUs": r"nullif(regexp_extract(gres, '(?:^|,)gpu=([\d.]+)', 1), '')",
    "account": "case when account not like '%+' then account end",
}
_DIFFER = " or ".join(f"min({sql}) < max({sql})" for sql in _FIGURES.values())

NamesOf = Callable[[list[int]], dict[int, list[str]]]
"""The exports that show each of these rows of the table `OFFERED`."""


@dataclass
class Exports:
    """Which export each job came from, where they are offered one export at a time."""

    collection: Collection[Any]
    names: list[str] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)

    def finish(self, name: str) -> None:
        """Call this once an export's jobs have been offered."""
        if JOBS.name in self.collection.tables:
            self.names.append(name)
            self.ends.append(fetch_value(self.collection.db, f"select count(*) from {OFFERED}"))

    def names_of(self, places: list[int]) -> dict[int, list[str]]:
        return {place: [self.names[bisect_right(self.ends, place)]] for place in places}


def settle(collection: Collection[Any], names_of: NamesOf) -> None:
    """Call this after the last export."""
    if JOBS.name in collection.tables and _find_disputed(collection):
        _break_ties(collection, names_of)
        _warn(collection)


def _break_ties(collection: Collection[Any], names_of: NamesOf) -> None:
    """Arrival is read from the journal, so that it is the same with or without `.cache/`."""
    db, arrivals = collection.db, _arrivals(collection)
    offered = db.execute("select place from disputed where place is not null").fetchall()
    names = names_of([place for (place,) in offered])
    arrived = {place: max(arrivals.get(n, inf) for n in names[place]) for place in names}
    # An export that is merely read again has had its say.
    overruled = db.execute("""
        select new.place from disputed as new join disputed as old using (attempt)
        where old.place is null and new.end_at <= old.end_at and new.figures != old.figures
    """).fetchall()
    outdated = [place for (place,) in overruled if arrived.get(place, inf) < inf]
    ties = db.execute(f"""
        with best as (
            select * from disputed where place is not null
            qualify standing = max(standing) over (partition by attempt)
        )
        select any_value(job_id), list((place, figures) order by place)
        from best group by attempt having {_DIFFER} order by 1
    """).fetchall()
    for job_id, records in ties:
        known = {place: figures for place, figures in records if place in names}
        last = max(map(arrived.__getitem__, known), default=inf)
        outdated += [place for place in known if arrived[place] < last]
        rivals = {name: known[p] for p in known if arrived[p] == last for name in names[p]}
        if len(set(rivals.values())) > 1:
            raise LedgerError(
                f"{' and '.join(sorted(rivals))} disagree on job {job_id}, and nothing shows which "
                "is the later. Remove the outdated one"
            )
    db.execute(f"delete from {OFFERED} where list_contains(?::bigint[], rowid)", [outdated])


def _arrivals(collection: Collection[Any]) -> dict[str, float]:
    """For each file just read, how early the journal first cited its content."""
    first: dict[str | None, int] = {}
    for order, record in enumerate(collection.journal.records(Facts)):
        if (record.source, record.table) == (collection.name, JOBS.name):
            for origin in record.origins or []:
                first.setdefault(origin.get("sha256"), order)
    return {o["name"]: first.get(o.get("sha256", ""), inf) for o in collection.origins}


def _find_disputed(collection: Collection[Any]) -> bool:
    """Make the table `disputed`: each record of such a job, with its `place` if it is offered."""
    stored = f"""
        union all select *, null from {collection.stored(JOBS)}
        where start_at between (select min(start_at) from {OFFERED})
            and (select max(start_at) from {OFFERED})
    """
    collection.db.execute(f"""
        create or replace table disputed as
        with ended as not materialized (
            select *, {_ATTEMPT} as attempt
            from (select *, rowid as place from {OFFERED} {"" if collection.is_restating else stored})
            where start_at is not null and end_at is not null
        ), repeated as (
            select attempt from ended group by attempt having count(*) > 1
        ), changed as (
            select attempt from ended semi join repeated using (attempt)
            group by attempt having {_DIFFER}
        )
        select *, ({JOBS.rank}) as standing, hash({", ".join(_FIGURES.values())}) as figures
        from ended semi join changed using (attempt)
    """)
    return bool(fetch_value(collection.db, "select count(*) from disputed"))


def _warn(collection: Collection[Any]) -> None:
    for figure, sql in _FIGURES.items():
        [(count, job_id, months)] = collection.db.execute(f"""
            select count(*), min(job_id), string_agg(distinct period, ', ' order by period)
            from (
                select min(job_id) as job_id, min(period) as period from disputed
                group by attempt having min({sql}) < max({sql})
            )
        """).fetchall()
        if count:
            counted = "longer run" if figure == "end" else "fuller or later export"
            collection.warn(
                f"exports disagree on the {figure} of job {job_id} ({count:,} such in all, begun "
                f"in {months}), and the {counted} is counted. If the other is right, keep only "
                "the exports that show it and `restate` the months that the job ran in, with --force"
            )
