"""A ledger folder for tests, driven through the command line inside this process."""

import contextlib
import gzip
import io
import json
import shlex
import shutil
import textwrap
from dataclasses import dataclass
from datetime import UTC, datetime

from ledger_pipeline.cli.app import main
from ledger_pipeline.core import clock
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.warehouse.queries import open_warehouse

SHEET_HEADER = "Date,Milestone / project,Node,Purpose,Device-hours,Spend,Notes\n"


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)


class Lab:
    def __init__(self, folder):
        self.folder = folder
        self.moment = None
        folder.mkdir(parents=True, exist_ok=True)

    @property
    def ledger(self):
        return Ledger(self.folder)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def settings(self, text):
        self.write("ledger.yaml", textwrap.dedent(text))

    def at(self, moment):
        """Pin the clock for the commands that follow: a day (at noon, UTC) or a time."""
        text = moment if len(moment) > 10 else f"{moment}T12:00"
        self.moment = datetime.fromisoformat(text).replace(tzinfo=UTC)

    def clock(self):
        return clock.pinned(self.moment) if self.moment else contextlib.nullcontext()

    def cli(self, *arguments):
        """Run a command, given as words or as one line."""
        words = shlex.split(arguments[0]) if len(arguments) == 1 else list(map(str, arguments))
        out, err, status = io.StringIO(), io.StringIO(), 0
        with self.clock(), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            try:
                main(["-C", str(self.folder), *words])
            except SystemExit as stop:
                status = stop.code or 0
        return Outcome(status, out.getvalue(), err.getvalue())

    def ok(self, *arguments, status=0):
        outcome = self.cli(*arguments)
        assert outcome.status == status, outcome.text
        return outcome

    def run(self, *arguments, status=0):
        """`compute-ledger run`, which must end with this status."""
        words = shlex.split(arguments[0]) if len(arguments) == 1 else arguments
        return self.ok(shlex.join(["run", *map(str, words)]), status=status)

    def query(self, sql, parameters=None):
        with self.clock(), open_warehouse(self.ledger) as db:
            return db.execute(sql, parameters).fetchall()

    def facts(self):
        """All the evidence as text, which is how a few facts are stored."""
        files = list(self.folder.glob("evidence/*"))
        assert files
        return b"".join(gzip.decompress(path.read_bytes()) for path in files).decode()

    def record(self):
        """The content of the journal and the evidence, by file name."""
        files = [*self.folder.glob("journal/*"), *self.folder.glob("evidence/*")]
        return {f"{path.parent.name}/{path.name}": path.read_bytes() for path in sorted(files)}


def clone(lab, name="theirs"):
    ignored = shutil.ignore_patterns(".cache", ".locks")
    other = Lab(shutil.copytree(lab.folder, lab.folder.with_name(name), ignore=ignored))
    other.moment = lab.moment
    return other


def copy_in(lab, other, *folders):
    for folder in ("journal", "evidence", *folders):
        if (other.folder / folder).exists():
            shutil.copytree(other.folder / folder, lab.folder / folder, dirs_exist_ok=True)
