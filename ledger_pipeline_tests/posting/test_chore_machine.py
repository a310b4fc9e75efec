"""Chores in any order, over several kinds of source, against properties that need no model.

Each walk follows from its seed. `WALKS=100..140 pytest -m integration THIS_FILE` takes others.
"""

import contextlib
import itertools
import os
import random
import shutil
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest

from ledger_pipeline_tests.inputs import log_line
from ledger_pipeline_tests.lab import clone, copy_in
from ledger_pipeline_tests.posting.exports import KINDS, Use
from ledger_pipeline_tests.posting.keeper import Keeper

MONTHS = ["2026-01", "2026-02", "2026-03"]
FIRST, LAST = map(int, os.environ.get("WALKS", "1..2").split(".."))
# In these, a sheet's rows are corrected and move to another file between two runs.
SEEDS = [*range(FIRST, LAST + 1), *([] if "WALKS" in os.environ else [111, 113])]


@contextlib.contextmanager
def interrupted(step):
    """Ctrl-C just before or after the nth file is put in its place."""
    steps = itertools.count()

    def stopping(real):
        def move(*arguments):
            if next(steps) == step:
                raise KeyboardInterrupt
            moved = real(*arguments)
            if next(steps) == step:
                raise KeyboardInterrupt
            return moved

        return move

    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "rename"):
            patch.setattr(Path, name, stopping(getattr(Path, name)))
        yield


class Machine:
    def __init__(self, lab, seed):
        self.lab, self.random, self.numbers = lab, random.Random(seed), itertools.count(1)
        self.kinds = self.random.sample(sorted(KINDS), 3)
        self.keeper = Keeper(lab, {kind: KINDS[kind].keys | {"path": kind} for kind in self.kinds})
        self.sources = self.keeper.settings["sources"]
        self.uses = {(kind, month): {} for kind in self.kinds for month in MONTHS}
        self.files = {}
        """The file that holds each source's month, while there is one."""
        self.logged = []
        lab.at("2026-04-02")
        for kind, month in self.uses:
            if month != MONTHS[-1]:
                self.deliver(kind, month)
                lab.ok(f"attest {month} --source {kind} --reason whole")
        self.keeper.run()

    def every_move(self):
        """Those that only touch files cost nothing, so they come more often."""
        moves = [
            self.deliver,
            self.correct_export,
            self.prune,
            self.overwrite,
            self.rename_file,
        ] * 4
        moves += [self.download_twice, self.rename_source, self.retire, self.restate, self.wait]
        moves += [self.change_setting, self.log, self.correct]
        return [*moves, self.interrupt, self.clone_and_join]

    def walk(self, moves):
        for move in self.random.sample(moves, len(moves)):
            print("#", move.__name__)
            move()
            if self.random.random() < 0.15:
                self.keeper.run(is_compared=self.random.random() < 0.4)
        self.keeper.run(is_compared=True)
        self.lab.ok("verify")

    def name_of(self, kind):
        return next(name for name, source in self.sources.items() if source["path"] == kind)

    def any_file(self, *, restates=False):
        present = [key for key in self.files if KINDS[key[0]].restates or not restates]
        return self.random.choice(present) if present else None

    def save(self, key, name=None, lab=None):
        kind = key[0]
        name = name or self.files.get(key) or f"{kind}/{next(self.numbers)}x{KINDS[kind].suffix}"
        uses = sorted(self.uses[key].values(), key=lambda use: use.day)
        print("  save", name, uses)
        (lab or self.lab).write(name, KINDS[kind].spell(uses))
        self.files[key] = name
        hours = sum(use.hours for use in uses)
        self.keeper.delivered[key] = max(hours, self.keeper.delivered[key])

    def add_uses(self, key):
        uses = self.uses[key]
        free = [day for n in range(2, 28) if (day := f"{key[1]}-{n:02}") not in uses]
        for day in self.random.sample(free, self.random.randint(1, 3)):
            uses[day] = Use(next(self.numbers), day, self.random.randint(2, 6))

    def deliver(self, kind=None, month=None, lab=None):
        key = (kind or self.random.choice(self.kinds), month or self.random.choice(MONTHS))
        self.add_uses(key)
        self.save(key, lab=lab)
        return self.files[key]

    def lower(self, key):
        use = self.random.choice(list(self.uses[key].values()))
        self.uses[key][use.day] = replace(use, hours=1)
        self.keeper.lowered.add(key)

    def correct_export(self):
        if key := self.any_file(restates=True):
            self.lower(key)
            self.save(key)

    def prune(self):
        if key := self.any_file():
            print("  remove", self.files[key])
            (self.lab.folder / self.files.pop(key)).unlink()

    def overwrite(self):
        """Another month's export is saved under this one's name."""
        if key := self.any_file():
            other = (key[0], self.random.choice([month for month in MONTHS if month != key[1]]))
            if other in self.files:
                (self.lab.folder / self.files.pop(other)).unlink()
            self.add_uses(other)
            self.save(other, self.files.pop(key))

    def download_twice(self):
        """The second may have a row corrected. One of the two is deleted after a run."""
        if key := self.any_file():
            first = self.files[key]
            if KINDS[key[0]].restates and self.random.random() < 0.6:
                self.lower(key)
            self.save(key, first.replace(".", " (1)."))
            self.keeper.copies = [second := self.lab.folder / self.files[key]]
            self.keeper.run()
            if not second.exists():
                self.files[key] = first
            else:
                (self.lab.folder / first).unlink()

    def rename_file(self):
        if key := self.any_file():
            (self.lab.folder / self.files.pop(key)).unlink()
            self.save(key)

    def rename_source(self):
        old = self.name_of(kind := self.random.choice(self.kinds))
        if "renamed_from" in self.sources[old]:
            self.keeper.run()
        self.sources[f"{kind}_{next(self.numbers)}"] = self.sources.pop(old) | {"renamed_from": old}
        self.keeper.save_settings()

    def retire(self):
        self.keeper.retire(self.name_of(kind := self.random.choice(self.kinds)))
        print("  retire", kind)
        shutil.rmtree(self.lab.folder / kind)
        (self.lab.folder / kind).mkdir()
        self.files = {key: name for key, name in self.files.items() if key[0] != kind}

    def restate(self):
        kind, month = self.random.choice(list(self.uses))
        line = f"restate {month} --source {self.name_of(kind)} --reason again"
        if "--force" in self.keeper.command(line).err and self.random.random() < 0.5:
            assert "--force" not in self.keeper.command(f"{line} --force").err.partition("warn")[0]

    def change_setting(self):
        name, number = self.random.choice(sorted(self.sources)), next(self.numbers)
        changes = [
            (self.keeper.settings, "rules", [{"when": {"project": "*"}, "project": f"p{number}"}]),
            (self.keeper.settings, "settle_days", self.random.choice([0, 3, 20])),
            (self.sources[name], "timezone", "Asia/Tokyo"),
        ]
        level, key, value = self.random.choice(changes)
        print("  set", name, key, value)
        level[key] = value
        self.keeper.save_settings()

    def log(self, lab=None):
        month, hours = self.random.choice(MONTHS), self.random.randint(2, 9)
        self.keeper.delivered["log", month] += hours
        line = log_line(f"{month}-09", hours, next(self.numbers)) + " --json"
        if lab:
            lab.ok(line)
        else:
            self.logged.append((self.keeper.command(line).json["entry_id"], month))

    def correct(self):
        if self.logged:
            entry_id, month = self.logged.pop()
            self.keeper.lowered.add(("log", month))
            change = self.random.choice(["--void", "--hours 1"])
            self.keeper.command(f"correct {entry_id} {change} --reason typo")

    def wait(self):
        self.lab.moment += timedelta(days=self.random.choice([1, 10, 40]))

    def interrupt(self):
        """The export that the stopped run read is then replaced."""
        self.deliver()
        with interrupted(self.random.randrange(44)):
            self.lab.cli("run")
        self.correct_export()
        self.keeper.run(is_compared=True, was_stopped=True)

    def clone_and_join(self):
        self.keeper.run()
        other = clone(self.lab)
        self.log()
        self.random.choice([self.deliver, self.rename_source, self.change_setting])()
        if self.random.random() < 0.5:
            self.keeper.run()
        other.moment = self.lab.moment = self.lab.moment + timedelta(hours=1)
        self.log(other)
        name = self.deliver(lab=other)
        other.cli("run")
        copy_in(self.lab, other)
        shutil.copyfile(other.folder / name, self.lab.folder / name)
        shutil.rmtree(other.folder)
        self.keeper.command("join-fork")


@pytest.mark.integration
@pytest.mark.parametrize("seed", SEEDS)
def test_a_walk_through_every_chore(lab, seed):
    machine = Machine(lab, seed)
    machine.walk(machine.every_move())
