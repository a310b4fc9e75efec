"""Someone who keeps a ledger: gives commands, does as errors advise, and watches the figures.

Nothing here knows what a figure should be, only how it may change.
"""

import re
import shlex
import shutil
from collections import Counter

import yaml

from ledger_pipeline.render import display
from ledger_pipeline_tests.lab import clone

MONTHS = "select month, state, owned_hours, rented_hours, rented_spend from monthly_rollup"
HOURS = """select source, strftime(usage_date, '%Y-%m'), sum(device_hours) from ledger_rows
    group by all"""
TOLD = "select alert_key from alerts where kind = 'month-restated'"
MOST_REMEDIES = 12


def figures(lab):
    rows = "select usage_date, source, project, purpose, device_hours, spend from ledger_rows"
    return sorted(lab.query(MONTHS)), sorted(lab.query(rows))


class Keeper:
    def __init__(self, lab, sources):
        self.lab, self.settings = lab, {"fleet": "synthetic", "start": "2026-01"}
        self.settings["sources"] = sources
        self.delivered = Counter()
        """By folder and month, the most hours that any files have shown."""
        self.lowered = set()
        """The folders and months for which newer evidence shows fewer hours."""
        self.copies = []
        self.closed, self.hours, self.record = {}, {}, {}
        self.untold, self.told = {}, set()
        self.save_settings()

    def save_settings(self):
        self.lab.write("ledger.yaml", yaml.safe_dump(self.settings))

    def command(self, line, *, was_stopped=False):
        print("$", line)
        outcome = self.lab.cli(line)
        print(outcome.err)
        assert outcome.status in (0, 1) and "unexpected" not in outcome.err, outcome.text
        self.check_closed_months(line, " ".join(outcome.text.split()), was_stopped)
        self.check_hours(line)
        self.check_nothing_is_rewritten()
        return outcome

    def run(self, *, is_compared=False, was_stopped=False):
        """Deleting `.cache/` changes no figure."""
        twin = clone(self.lab, "twin") if is_compared else None
        outcome = self.command("run --json", was_stopped=was_stopped)
        if twin:
            twin.cli("run")
            assert figures(twin) == figures(self.lab), "the cache changed a figure"
            shutil.rmtree(twin.folder)
        self.mend(outcome)

    def mend(self, outcome):
        """Doing what an error advises ends that error."""
        tried = []
        while outcome.status:
            failures = outcome.json["failures"] if outcome.out else {None: outcome.err}
            name, error = next(iter(failures.items()))
            assert error not in tried and len(tried) < MOST_REMEDIES, f"it goes on: {error}"
            tried.append(error)
            self.follow(name, error.partition("\n")[0])
            outcome = self.command("run --json")

    def follow(self, name, error):
        if advised := re.search("`compute-ledger (.*?)`", error):
            self.command(advised[1])
        elif re.search("Keep only|two downloads", error):
            named = [path for path in self.copies if path.name in error and path.exists()]
            assert named, f"it names no second download: {error}"
            stem = named[0].name.replace(" (1)", "")
            named[0].replace(named[0].with_name(stem))
        else:
            assert "`until`" in error, f"it advises nothing: {error}"
            self.retire(name)

    def retire(self, name):
        source = self.settings["sources"][name]
        source["until"] = max(month for path, month in self.delivered if path == source["path"])
        self.save_settings()

    def check_closed_months(self, line, said, was_stopped):
        """A closed month moves only in a command that gives both figures, and an alert follows.
        If a command was stopped before it could speak, the alert alone must."""
        now = {month: (state, amounts) for month, state, *amounts in self.lab.query(MONTHS)}
        for month, was in self.closed.items():
            if was != (amounts := now[month][1]):
                self.untold.setdefault(month, was)
                spellings = (display.hours, display.hours, lambda x: display.money(x, "USD"))
                for spell, old, new in zip(spellings, was, amounts, strict=True):
                    is_said = month in said and f" to {spell(new)}" in said
                    assert old == new or is_said or was_stopped, f"{month} moved unsaid: {said}"
        self.closed = {m: amounts for m, (state, amounts) in now.items() if state == "closed"}
        if line.startswith("run"):
            told = {key for (key,) in self.lab.query(TOLD)}
            for month, was in self.untold.items():
                is_told = any(month in key for key in told - self.told)
                assert is_told or was == now[month][1], f"{month} moved without an alert"
            self.untold, self.told = {}, told

    def check_hours(self, line):
        """Hours fall only on newer evidence, `--force` or `--repost`, and none counts twice."""
        now = Counter()
        for name, month, hours in self.lab.query(HOURS):
            now[name.partition("_")[0], month] += hours
        if not {"--force", "--repost"} & set(shlex.split(line)):
            fallen = {key for key, hours in self.hours.items() if now[key] < hours}
            assert fallen <= self.lowered, f"hours fell from {self.hours} to {now}"
            self.lowered -= fallen
        assert not now - self.delivered, f"hours count twice: {now - self.delivered}"
        self.hours = now

    def check_nothing_is_rewritten(self):
        record = self.lab.record()
        assert self.record.items() <= record.items(), "a file of the record changed"
        self.record = record
