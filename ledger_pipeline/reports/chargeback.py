"""The table `chargeback`, summed by project for the page."""

from dataclasses import dataclass

from ledger_pipeline.core.duck import literal
from ledger_pipeline.reports.contents import Report, Row

_FIGURES = "^(owned_hours|rented_spend|owned_cost|idle_share|total)$"


@dataclass(frozen=True)
class Statement:
    months: list[str]
    rows: list[Row]
    """The largest projects, then one row for the rest, then the sum of all."""


@dataclass(frozen=True)
class Chargeback:
    statements: list[Statement]
    """Of the last closed month, and of all that are closed. None without a known cost."""
    left_out: list[str]
    notes: list[str]


def read_chargeback(report: Report, most: int) -> Chargeback | None:
    """None where nothing is owned, since the rent alone is shown already."""
    closed = [month["month"] for month in report.months if month["state"] == "closed"]
    shown = f"chargeback where state = 'closed' and {report.within('month')}"
    [found] = report.rows(f"""
        select
            bool_or(known_total != rented_spend) as has_cost,
            bool_or(owned_hours != 0 or total is null) as has_owned,
            list(distinct notes order by notes) filter (where notes is not null) as notes
        from {shown}
    """)
    if not (found["has_cost"] or found["has_owned"]):
        return None
    spans = [closed[-1:], *[closed] * (len(closed) > 1)] if found["has_cost"] else []
    return Chargeback(
        [
            Statement(s, _totals(report, f"{shown} and month >= {literal(s[0])}", most))
            for s in spans
        ],
        [month["month"] for month in report.months if month["state"] != "closed"],
        sorted({note for notes in found["notes"] or [] for note in notes.split("; ")}),
    )


def _totals(report: Report, rows: str, most: int) -> list[Row]:
    return report.rows(f"""
        with shown as (from {rows}),
        ranked as (
            select
                project,
                least(row_number() over (order by sum(known_total) desc, project), {most + 1}) as place
            from shown group by project
        )
        select
            place, min(project) as name, count(distinct project) as members,
            if(count(columns('{_FIGURES}')) = count(*), sum(columns('{_FIGURES}')), null) as '\\1',
            sum(known_total) as known_total
        from shown inner join ranked using (project)
        group by rollup (place) order by place nulls last
    """)
