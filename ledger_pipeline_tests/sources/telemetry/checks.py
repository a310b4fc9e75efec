"""Short ways to set up a ledger of telemetry and to look at what it read or posted."""

from decimal import Decimal

import yaml

from ledger_pipeline.posting.batches import open_collection
from ledger_pipeline.sources.registry import reader_for


def configure(lab, sources, start="2026-01", **settings):
    lab.settings(
        yaml.safe_dump({"fleet": "synthetic", "start": start, "sources": sources} | settings)
    )


def rows(lab, sql):
    """Rows with their amounts as floats of six places and their days as text."""

    def plain(value):
        if isinstance(value, Decimal | float):
            return round(float(value), 6)
        return str(value) if hasattr(value, "year") else value

    return [tuple(map(plain, row)) for row in lab.query(sql)]


def busy_seconds(lab):
    """By source."""
    sql = "select source, round(sum(busy_hours) * 3600, 3) from ledger_rows group by all"
    return dict(rows(lab, sql))


def states(lab):
    return dict(lab.query("select month, state from monthly_rollup"))


def month_notes(lab, month):
    return lab.query("select notes from monthly_rollup where month = ?", [month])[0][0] or ""


def read(lab, sql, name="gpus"):
    """Run only the reader, and query what it offered. Gives the rows and its warnings."""
    with lab.clock(), open_collection(lab.ledger, lab.ledger.journal(), name) as collection:
        reader_for(collection.source.kind).collect(collection)
        return collection.db.execute(sql).fetchall(), collection.warnings
