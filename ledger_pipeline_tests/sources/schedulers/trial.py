"""One reading of a lab's logs through the scheduler models alone, which is quicker than a run."""

from dataclasses import dataclass, field

from ledger_pipeline.core import clock
from ledger_pipeline.core.duck import Connection, connect, literal
from ledger_pipeline.journal.facts import best_of_each_key
from ledger_pipeline.posting.batches import open_collection
from ledger_pipeline.sources.pbs.reader import TABLES
from ledger_pipeline.sources.registry import reader_for
from ledger_pipeline.warehouse.settings_tables import load_settings_tables
from ledger_pipeline_tests import replay


@dataclass
class Trial:
    db: Connection
    warnings: str
    built: set[str] = field(default_factory=set)

    def rows(self, model, columns="*", rest="order by all"):
        self._build(name := f"int_schedulers__{model}")
        return self.db.execute(f"select {columns} from {name} {rest}").fetchall()

    def hours(self, by=None):
        rows = self.rows("usage", f"{by or 0}, round(sum(wall_hours), 6)::double", "group by 1")
        return dict(rows) if by else sum(total for _, total in rows)

    def queued_hours(self):
        return self.rows("demand", "round(sum(queued_devices), 6)::double")[0][0]

    def covered(self):
        return [month for (month,) in self.rows("coverage", "month", "where is_covered order by 1")]

    def notices(self, severity):
        return dict(self.rows("notices", "month, message", f"where severity = '{severity}'"))

    def _build(self, name):
        if name in self.built:
            return
        self.built.add(name)
        node = replay.nodes()[name]
        for parent in node["parents"]:
            self._build(parent)
        kind = "table" if node["materialized"] == "table" else "view"
        self.db.execute(f"create {kind} {name} as ({node['sql']}\n)")


def trial(lab, **logs):
    """Write these files into `logs/` and read every source. A refusal raises `LedgerError`."""
    for name, content in logs.items():
        lab.write(f"logs/{name}", content)
    ledger, db, warnings = lab.ledger, connect(), []
    journal = ledger.journal()
    load_settings_tables(db, ledger.settings.figure_settings(), journal, clock.today(), None)
    db.execute("create schema evidence")
    for table in TABLES:
        columns = table.definition() + f", complaint as ({table.complaint})" * bool(table.complaint)
        db.execute(f"create table evidence.{table.name} (source varchar, {columns})")
    for name, source in ledger.settings.sources.items():
        with lab.clock(), open_collection(ledger, journal, name) as collection:
            reader_for(source.kind).collect(collection)
            warnings += collection.warnings
            for table in collection.tables.values():
                best = best_of_each_key(table, f"offered_{table.name}")
                file = literal(collection.scratch / f"{table.name}.parquet")
                collection.db.execute(f"copy ({best}) to {file}")
                db.execute(f"insert into evidence.{table.name} select ?, * from {file}", [name])
    return Trial(db, "\n".join(warnings))
