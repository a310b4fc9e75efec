import shutil
from dataclasses import dataclass

import pytest

from ledger_pipeline_tests.lab import Lab
from ledger_pipeline_tests.sources.bills.reader import Reader
from ledger_pipeline_tests.sources.bills.synthetic import as_csv


@dataclass
class Bills:
    """A lab whose one source, `cloud`, reads the folder `in`."""

    lab: Lab

    def configure(self, kind, keys="", more="", start="2026-03"):
        source = f"{{kind: {kind}, path: in, {keys}}}"
        self.lab.settings(f"fleet: lab\nstart: {start}\nsources:\n  cloud: {source}\n{more}\n")

    def put(self, objects):
        for key, content in objects.items():
            self.lab.write(f"in/{key}", as_csv(content) if isinstance(content, list) else content)

    def remove(self, key):
        path = self.lab.folder / "in" / key
        shutil.rmtree(path) if path.is_dir() else path.unlink()

    def read(self, kind, lines, keys="", more="", status=0):
        self.configure(kind, keys, more)
        self.put({"bill.csv": lines})
        return self.lab.run(status=status)

    def figures(self, by="usage_date::varchar", of="device_hours, spend"):
        """Sums over the ledger's rows, as floats, under each value of `by`."""
        sums = ", ".join(f"round(sum({name}), 6)::double" for name in of.split(", "))
        rows = self.lab.query(
            f"select {by}, {sums} from ledger_rows where purpose <> 'NOT-RUN' group by 1"
        )
        return {key: tuple(values) for key, *values in rows}

    def total(self):
        return self.figures("'all'").get("all")

    def month(self, month="2026-03"):
        return self.lab.query("select state, notes from monthly_rollup where month = ?", [month])[0]


@pytest.fixture
def bills(lab):
    lab.at("2026-05-20")
    return Bills(lab)


@pytest.fixture
def reader(bills):
    bills.configure("aws-cur")
    return Reader(bills.lab)
