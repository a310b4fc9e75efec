import hashlib
import json
import random
import shutil
from datetime import UTC, datetime

import pytest

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.decisions.integrity import page_faults
from ledger_pipeline.journal.commit import NO_PREVIOUS, encode_commit
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.journal.verification import verify
from ledger_pipeline_tests.inputs import configure, log_line, sheet
from ledger_pipeline_tests.lab import Lab


@pytest.fixture(scope="module")
def written(shared_lab):
    configure(shared_lab, "typed")
    shared_lab.write("rows.csv", sheet(("2026-01-05", 2, 6)))
    for day, command in [
        ("06", log_line("2026-01-06", 1, 3)),
        ("07", "run"),
        ("08", log_line("2026-01-08", 4, 9)),
    ]:
        shared_lab.at(f"2026-01-{day}")
        shared_lab.ok(command)
    return shared_lab


@pytest.fixture
def copy(written, tmp_path):
    shutil.copytree(written.folder, tmp_path / "copy", ignore=shutil.ignore_patterns(".cache"))
    return Lab(tmp_path / "copy")


def commits(lab):
    return sorted(lab.folder.glob("journal/*"))


def test_the_chain_can_be_checked_from_its_description_alone(written):
    previous = "0" * 64
    for seq, path in enumerate(commits(written), 1):
        *lines, seal = path.read_bytes().splitlines(keepends=True)
        header, sha256 = json.loads(lines[0]), hashlib.sha256(b"".join(lines)).hexdigest()
        assert (header["format"], header["seq"], header["previous"]) == (1, seq, previous)
        assert json.loads(seal)["sha256"] == sha256
        assert path.name == f"{seq:08}-{sha256[:12]}.jsonl"
        previous = sha256
    assert written.ok("verify --json").json["head"] == f"3:{previous}"


def test_any_flipped_byte_is_found(copy):
    chance = random.Random(1)
    for name, content in copy.record().items():
        every = range(len(content))
        for position in every if len(content) < 600 else [0, *chance.sample(every, 60), every[-1]]:
            damaged = bytearray(content)
            damaged[position] ^= 1 << chance.randrange(8)
            copy.write(name, bytes(damaged))
            assert name in "".join(verify(copy.ledger, page_faults).faults), position
        assert name in copy.ok("verify", status=1).err
        copy.write(name, content)
    copy.ok("verify")


def test_any_removed_file_is_found_and_a_cut_tail_needs_a_checkpoint(copy):
    head, last = copy.ok("verify --json").json["head"], f"journal/{commits(copy)[-1].name}"
    assert any(name.startswith("evidence/") for name in copy.record())
    for name, content in copy.record().items():
        (copy.folder / name).unlink()
        copy.ok("verify", status=0 if name == last else 1)
        copy.ok(f"verify --checkpoint {head}", status=1)
        copy.write(name, content)
    copy.ok(f"verify --checkpoint {head}")


@pytest.mark.parametrize("keep_hash", [False, True])
def test_reordering_is_found(copy, keep_hash):
    first, second = commits(copy)[1:3]
    one, two = first.read_bytes(), second.read_bytes()
    first.unlink(), second.unlink()
    copy.write(f"journal/{first.name[:8]}{(second if keep_hash else first).name[8:]}", two)
    copy.write(f"journal/{second.name[:8]}{(first if keep_hash else second).name[8:]}", one)
    copy.ok("verify", status=1)


def test_a_recomputed_tail_shows_against_a_checkpoint(copy):
    head = copy.ok("verify --json").json["head"]
    commits(copy)[-1].unlink()
    copy.ok(log_line("2026-01-08", 4, 1))
    copy.ok("verify")
    assert "rewritten" in copy.ok(f"verify --checkpoint {head}", status=1).err


def test_a_forked_journal_is_refused(copy):
    theirs = commits(copy)[-1]
    content = theirs.read_bytes()
    theirs.unlink()
    copy.ok(log_line("2026-01-09", 1, 1))
    theirs.write_bytes(content)
    for command in ("verify", "run", "status", log_line("2026-01-09", 1, 1)):
        assert "forked" in copy.ok(command, status=1).err


def test_a_newer_format_is_refused(copy):
    path = commits(copy)[-1]
    path.write_bytes(path.read_bytes().replace(b'"format":1', b'"format":2'))
    assert "Upgrade" in copy.ok("run", status=1).err


def test_a_clock_behind_the_head_is_refused(copy):
    before = copy.record()
    copy.at("2026-01-07")
    assert "clock" in copy.ok(log_line("2026-01-06", 1, 1), status=1).err
    assert copy.record() == before


@pytest.mark.parametrize(
    ("point", "spend"),
    [("2026-01-05", None), ("2026-01-06", 3), ("2026-01-07", 9), ("2", 9), ("3", 18)],
)
def test_the_ledger_reads_as_it_stood(written, point, spend):
    found = written.ok(
        "query", "select sum(spend) as s from ledger_rows", "--json", "--as-of", point
    )
    assert found.json == [{"s": spend}]


@pytest.mark.parametrize("line", [b'{"type":"budget"}', b'{"type":"recovery","keys":[],"why":1}'])
def test_a_record_of_a_later_version_is_refused_rather_than_passed_over(tmp_path, line):
    name, parts = encode_commit(1, NO_PREVIOUS, datetime.now(UTC), None, line + b"\n")
    (tmp_path / name).write_bytes(b"".join(parts))
    with pytest.raises(LedgerError, match=r"line 2: .* cannot read. Upgrade"):
        Journal.open(tmp_path)
