"""Every write, sync and rename of a commit fails in turn, as a crash and as a full disk."""

import errno
import itertools
import os
import shutil
from pathlib import Path

import pytest

from ledger_pipeline.posting import observed_rows
from ledger_pipeline.posting.batches import collect
from ledger_pipeline.posting.post import post
from ledger_pipeline_tests.inputs import configure, sheet
from ledger_pipeline_tests.lab import Lab


class Crash(BaseException):
    pass


class Disk:
    """Fails the nth operation on the journal or the evidence. After a crash nothing more reaches
    the disk, so that no clean-up can run either."""

    def __init__(self, monkeypatch, folder, failing, is_crash):
        self.count, self.failing, self.is_crash, self.failed = 0, failing, is_crash, None
        self.watched = (folder / "journal", folder / "evidence")
        self.is_watching = False
        real_open, real_replace, real_sync, real_unlink = (
            Path.open,
            Path.replace,
            os.fsync,
            Path.unlink,
        )
        disk = self

        class Stream:
            def __init__(self, stream):
                self.stream = stream

            def write(self, chunk):
                self.stream.write(chunk[: len(chunk) // 2])
                disk.step("write")
                self.stream.write(chunk[len(chunk) // 2 :])

            def __getattr__(self, name):
                return getattr(self.stream, name)

            def __enter__(self):
                return self

            def __exit__(self, *error):
                self.stream.close()

        def open_(path, mode="r", *args, **options):
            if "w" not in mode:
                return real_open(path, mode, *args, **options)
            self.is_watching = path.parent in self.watched
            self.step("create")
            return Stream(real_open(path, mode, *args, **options))

        def replace(path, target):
            self.step("rename")
            return real_replace(path, target)

        def sync(descriptor):
            self.step("sync")
            real_sync(descriptor)

        def unlink(path, missing_ok=False):
            if not (self.failed and self.is_crash):
                real_unlink(path, missing_ok)

        monkeypatch.setattr(Path, "open", open_)
        monkeypatch.setattr(Path, "replace", replace)
        monkeypatch.setattr(Path, "unlink", unlink)
        monkeypatch.setattr(os, "fsync", sync)

    def step(self, operation):
        self.count += self.is_watching
        if self.is_watching and self.count == self.failing:
            self.failed = operation
            raise Crash if self.is_crash else OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture(scope="module")
def ready(shared_lab):
    """A posted sheet that has since changed, modelled and about to be posted again."""
    configure(shared_lab, "typed")
    shared_lab.write("rows.csv", sheet(("2026-01-05", 2, 6), ("2026-01-06", 3, 9)))
    shared_lab.run("--through 2026-01")
    shared_lab.write(
        "rows.csv", sheet(("2026-01-05", 2, 6), ("2026-01-06", 4, 12), ("2026-01-07", 1, 1))
    )
    collect(shared_lab.ledger, "typed")
    observed_rows.model(shared_lab.ledger, shared_lab.folder / ".cache/work/run")
    return shared_lab


@pytest.mark.integration
@pytest.mark.parametrize("is_crash", [True, False], ids=["crash", "full disk"])
def test_each_step_of_a_commit_may_fail(ready, tmp_path, is_crash):
    failed = []
    for failing in itertools.count(1):
        lab = Lab(Path(shutil.copytree(ready.folder, tmp_path / str(failing))))
        with pytest.MonkeyPatch.context() as monkeypatch:
            disk = Disk(monkeypatch, lab.folder, failing, is_crash)
            try:
                post(lab.ledger, lab.folder / ".cache/work/run")
                break
            except (Crash, OSError):
                failed.append(disk.failed)
        lab.ok("verify")
        lab.run("--through 2026-01")
        totals = (
            "select count(*), count(reverses), sum(device_hours), sum(spend) from ledger_entries"
        )
        assert lab.query(totals) == [(5, 1, 7, 19)], failed
        lab.ok("verify")
    one_file = ["sync", "rename", "sync"]
    assert failed == ["create", "write", *one_file, "create", *["write"] * 3, *one_file]


def test_a_full_disk_is_a_message(lab, monkeypatch):
    configure(lab, "typed")
    lab.write("rows.csv", sheet(("2026-01-05", 2, 6)))
    Disk(monkeypatch, lab.folder, 2, is_crash=False)
    assert "No space left on device" in lab.run(status=1).err
