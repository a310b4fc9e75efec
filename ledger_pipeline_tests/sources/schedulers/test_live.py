"""A live `command`, against stand-ins for sacct and ssh."""

import json
import sys

import pytest

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline_tests.sources.schedulers.logs import epoch, hours, rollup
from ledger_pipeline_tests.sources.schedulers.trial import trial

# One job, from 23:00 to 01:00 UTC over the end of January, on a machine whose clock is in Tokyo.
SACCT = """
import json, os, sys
with open("calls", "a") as calls:
    print(json.dumps(sys.argv[1:]), file=calls)
is_unix = (os.environ.get("TZ"), os.environ.get("SLURM_TIME_FORMAT")) == ("UTC", "%s")
print("JobID|Account|Start|End|AllocTRES")
if sys.argv[sys.argv.index("--starttime") + 1] < "2026-02-02":
    times = "1769900400|1769907600" if is_unix else "2026-02-01T08:00:00|2026-02-01T10:00:00"
    print(f"1|lab|{times}|gres/gpu=2")
"""
SSH = """
import subprocess, sys
sys.exit(subprocess.call(" ".join(sys.argv[2:]), shell=True, env={"PATH": "bin:/usr/bin:/bin"}))
"""


def live(lab, command, options="", **programs):
    for name, text in programs.items():
        lab.write(f"bin/{name}", f"#!{sys.executable}\n{text}").chmod(0o755)
    lab.settings(f"""
        fleet: test
        start: 2026-01
        sources:
          cluster: {{kind: slurm, command: {command}, {options}}}
    """)
    lab.at("2026-03-10")


def asked_from(lab):
    calls = [json.loads(line) for line in (lab.folder / "calls").read_text().splitlines()]
    (lab.folder / "calls").unlink()
    return [call[call.index("--starttime") + 1][:10] for call in calls]


@pytest.mark.integration
def test_times_are_right_through_ssh_and_a_settled_month_is_not_asked_again(lab):
    live(lab, "[bin/ssh, login, sacct]", sacct=SACCT, ssh=SSH)
    lab.run()
    assert hours(lab, "month(usage_date)") == {1: 2, 2: 2}
    assert rollup(lab) == {"2026-01": "closed", "2026-02": "closed", "2026-03": "open"}
    assert asked_from(lab) == ["2025-12-31", "2026-01-31", "2026-02-28"]
    before = lab.record()
    lab.run()
    assert asked_from(lab) == ["2026-02-28"]
    assert lab.record() == before


def test_an_empty_reply_covers_nothing(lab):
    live(lab, "[bin/sacct]", sacct=SACCT)
    lab.at("2026-05-10")
    assert trial(lab).covered() == ["2026-01", "2026-02"]


def test_arguments_reach_the_program_as_they_are(lab):
    live(lab, "[bin/sacct, '; touch pwned']", "project_from: user", sacct=SACCT)
    trial(lab)
    call = json.loads((lab.folder / "calls").read_text().splitlines()[0])
    assert call[0] == "; touch pwned"
    assert {"--allusers", "--duplicates"} <= set(call)
    assert call[-1].endswith(",User")
    assert not (lab.folder / "pwned").exists()


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("import time; time.sleep(600)", "timed out after 1 s"),
        ("raise SystemExit('Permission denied')", r"failed \(status 1\): Permission denied"),
        (
            "import sys; print('sacct: error: lost the database', file=sys.stderr)",
            "lost the database",
        ),
        (None, "cannot start sacct"),
    ],
)
def test_a_command_that_fails_is_named(lab, program, cause):
    limit = "timeout_seconds: 1" if "timed" in cause else ""
    live(lab, "[bin/sacct]", limit, **({"sacct": program} if program else {}))
    with pytest.raises(LedgerError, match=cause):
        trial(lab)


def test_a_command_written_as_a_shell_line_is_refused(lab):
    live(lab, "ssh login sacct")
    assert "write it as a list" in " ".join(lab.run(status=1).err.split())


# It refuses more than 20 days, grumbles, and prints the jobs that touch the window.
FUSSY = """
import calendar, sys, time
first, last = (
    calendar.timegm(time.strptime(sys.argv[sys.argv.index(flag) + 1], "%Y-%m-%dT%H:%M:%S"))
    for flag in ("--starttime", "--endtime")
)
if last - first > 20 * 86400:
    sys.exit("sacct: error: Too wide of a date range in query")
print("sacct: error: Ignoring ControlMachine since SlurmctldHost is set.", file=sys.stderr)
print("JobID|State|Start|End|ElapsedRaw|AllocTRES")
for line in open("jobs"):
    start, end = line.split("|")[2:4]
    if int(start) < last and (end == "Unknown" or int(end) >= first):
        print(line, end="")
"""


@pytest.mark.integration
def test_windows_narrow_and_a_repaired_runaway_loses_its_hours(lab):
    live(lab, "[bin/sacct]", sacct=FUSSY)
    days = (epoch("2026-01-25"), epoch("2026-02-25"))
    sound = "".join(f"{at}|COMPLETED|{at}|{at + 3600}|3600|gres/gpu=1\n" for at in days)
    start = epoch("2026-01-10")
    lab.write("jobs", f"{sound}1|RUNNING|{start}|Unknown|{59 * 86400}|gres/gpu=4\n")
    assert "ControlMachine" in lab.run().err
    assert hours(lab) == 2 + 4 * 59 * 24
    lab.write("jobs", f"{sound}1|COMPLETED|{start}|{start}|0|gres/gpu=4\n")
    lab.run()
    assert hours(lab) == 2
    assert rollup(lab) == {"2026-01": "closed", "2026-02": "closed", "2026-03": "open"}
