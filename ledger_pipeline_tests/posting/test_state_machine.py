"""Deliveries, restatements, rotations, corrections and cache deletions in any order, against a
simple model of the rules."""

import shutil
import tempfile
from collections import Counter
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from ledger_pipeline_tests.inputs import configure, cur, log_line, sacct, sheet
from ledger_pipeline_tests.lab import Lab

MONTHS = ["2026-01", "2026-02", "2026-03"]
days = st.builds("{}-{:02}".format, st.sampled_from(MONTHS), st.integers(1, 28))
amounts = st.integers(1, 20)


class LedgerMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.lab = Lab(Path(tempfile.mkdtemp()))
        self.lab.at("2026-05-01")
        configure(self.lab, "aws", "cluster", "typed")
        self.steps = count(1)
        self.record, self.logged, self.job_count = {}, {}, 0
        # What is on disk, and what the ledger has taken from it.
        self.dumps, self.jobs = {}, set()
        self.bills, self.billed = {}, {}
        # The sheet keeps its first and last row, so that it never looks saved over.
        self.typed_rows, self.typed = [("2026-01-01", 1, 1), ("2026-03-28", 1, 1)], []
        self.dump([("2026-01-01", 1, 1)], False)
        self.deliver("2026-01", [(1, 1, 1)])
        self.edit_sheet([])

    @rule(
        jobs=st.lists(st.tuples(days, amounts, st.integers(0, 4)), min_size=1, max_size=3),
        overlaps=st.booleans(),
    )
    def dump(self, jobs, overlaps):
        new = [(self.job_count + n, *job) for n, job in enumerate(jobs, 1)]
        self.job_count += len(new)
        name = f"logs/{self.job_count}.txt"
        self.dumps[name] = new + (sorted(self.jobs)[:2] if overlaps else [])
        self.lab.write(name, sacct(*self.dumps[name]))

    @precondition(lambda self: len(self.dumps) > 1)
    @rule()
    def rotate(self):
        (self.lab.folder / (oldest := next(iter(self.dumps)))).unlink()
        del self.dumps[oldest]

    @rule(
        month=st.sampled_from(MONTHS),
        lines=st.lists(st.tuples(amounts, amounts, amounts), min_size=1, max_size=3),
    )
    def deliver(self, month, lines):
        self.bills[month] = [(f"{month}-{day:02}", hours, cost) for day, hours, cost in lines]
        self.lab.write(f"bills/{month}.csv", cur(*self.bills[month]))

    @rule(rows=st.lists(st.tuples(days, amounts, amounts), min_size=1, max_size=3))
    def edit_sheet(self, rows):
        self.typed_rows = self.typed_rows[:2] + self.typed_rows[3:] + rows
        self.lab.write("rows.csv", sheet(*self.typed_rows))

    @rule(day=days, hours=amounts, spend=amounts)
    def log(self, day, hours, spend):
        self.logged[self.lab.ok(log_line(day, hours, spend) + " --json").json["entry_id"]] = (
            day,
            hours,
            spend,
        )

    @precondition(lambda self: self.logged)
    @rule(hours=st.none() | st.integers(21, 30))
    def correct(self, hours):
        day, old, spend = self.logged.pop(entry_id := next(iter(self.logged)))
        change = f"--hours {old + hours}" if hours else "--void"
        if new := self.lab.ok(f"correct {entry_id} --reason r {change} --json").json["replacement"]:
            self.logged[new["entry_id"]] = (day, old + hours, spend)

    @rule()
    def delete_cache(self):
        shutil.rmtree(self.lab.folder / ".cache", ignore_errors=True)

    @invariant()
    def run_now_and_then(self):
        """As a rule, a run could be left out of a whole example."""
        if next(self.steps) % 8 == 0:
            self.run()

    def run(self):
        """A bill that comes back with fewer lines is held until it is restated."""
        held = [m for m, lines in self.bills.items() if len(lines) < len(self.billed.get(m, []))]
        self.lab.run(status=1 if held else 0)
        self.jobs |= {job for jobs in self.dumps.values() for job in jobs}
        self.typed = self.typed_rows
        self.billed |= {m: lines for m, lines in self.bills.items() if m not in held}
        self.check()
        for month in held:
            self.lab.ok(f"restate {month} --source aws --reason r --force")
            self.billed[month] = self.bills[month]
            self.check()

    def check(self):
        expected = Counter()
        rented = [
            *self.typed,
            *self.logged.values(),
            *(x for lines in self.billed.values() for x in lines),
        ]
        for day, hours, spend in rented:
            expected.update({(day[:7], "rented"): hours, (day[:7], "spend"): spend})
        for _, day, hours, gpus in self.jobs:
            expected[day[:7], "owned"] += hours * gpus
        assert self.lab.query("select owned_hours, rented_hours, rented_spend from monthly_rollup")[
            :3
        ] == [
            tuple(expected[month, what] for what in ("owned", "rented", "spend"))
            for month in MONTHS
        ]
        record = self.lab.record()
        assert self.record.items() <= record.items(), "a file changed"
        self.record = record
        self.lab.ok("verify")

    def teardown(self):
        try:
            self.run()
        finally:
            shutil.rmtree(self.lab.folder)


@pytest.mark.integration
def test_the_ledger_agrees_with_a_simple_model(lab):
    options = settings(
        max_examples=2,
        stateful_step_count=25,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(3)(LedgerMachine), settings=options)
