"""A bill's reader on its own: its facts are kept in memory, with no journal and no models."""

from contextlib import closing

import pyarrow

from ledger_pipeline.core.duck import connect
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import Window
from ledger_pipeline.posting.batches import open_collection
from ledger_pipeline.sources.bills.lines import BILL_TABLES
from ledger_pipeline.sources.registry import reader_for


class Reader:
    def __init__(self, lab):
        self.lab, self.warnings, self.facts = lab, [], {}
        with closing(connect()) as db:
            for table in BILL_TABLES:
                db.execute(f"create table {table.name} ({table.definition()})")
                self.facts[table.name] = pyarrow.table(db.table(table.name))

    def collect(self, months=None, *, is_restating=False):
        """The hours billed and the cost of the lines that now stand, by billing period."""
        ledger, window = self.lab.ledger, months and Window.parse(months)
        with open_collection(ledger, ledger.journal(), "cloud", window) as collection:
            db = collection.db
            for name, facts in self.facts.items():
                db.from_arrow(facts).create(name)
            nothing = collection.stored
            collection.stored = lambda table: (
                f"(from {table.name})" if table.name in self.facts else nothing(table)
            )
            collection.is_restating = is_restating
            reader_for(collection.source.kind).collect(collection)
            if collection.holds:
                raise LedgerError(collection.holds[0])
            for swap in collection.replacements:
                db.execute(f"delete from {swap['table']} where part in ?", [swap["values"]])
            for name in collection.tables:
                db.execute(f"insert into {name} from offered_{name}")
                self.facts[name] = pyarrow.table(db.table(name))
            self.warnings = collection.warnings
            sums = (
                "select period, sum(quantity)::double, sum(effective_cost)::double from bill_lines"
            )
            return {
                period: tuple(rest) for period, *rest in db.execute(f"{sums} group by 1").fetchall()
            }

    def lines(self):
        return sorted(self.facts["bill_lines"].to_pylist(), key=repr)
