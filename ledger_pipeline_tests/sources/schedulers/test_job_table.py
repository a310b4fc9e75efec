"""Any scheduler's jobs as a table, kubectl's pods, and the manual's recipes."""

import json
import re
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
import yaml

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.onboarding.survey import take_survey
from ledger_pipeline_tests.sources.schedulers.logs import (
    as_text,
    cluster,
    epoch,
    hours,
    rollup,
    wall,
)
from ledger_pipeline_tests.sources.schedulers.test_properties import make_trace
from ledger_pipeline_tests.sources.schedulers.trial import trial

MAP = "map: {id: job, devices: gpus, state: state, submit: submit, start: start, end: end}"
HEADER = "job,gpus,state,submit,start,end\n"
DAY = "2026-03-10"
MANUAL = (Path(__file__).parents[3] / "docs/job-table.md").read_text()


def table(lab, options=MAP, **more):
    cluster(lab, options, "job-table", **more)


def row(job, gpus, state, start, end):
    times = [f"{DAY} {at:02}:00" if isinstance(at, int) else at for at in (0, start, end)]
    return f"{job},{gpus},{state},{','.join(times)}\n"


def pod(uid, phase, created, started=None, ended=None, limits=None, **spec):
    state = {"terminated": {"finishedAt": ended}} if ended else {"running": {}}
    container = {"resources": {"limits": {"cpu": "2"} | (limits or {})}}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"uid": uid, "name": "p", "namespace": uid, "creationTimestamp": created},
        "spec": {"containers": [container]} | spec,
        "status": {"phase": phase}
        | ({"startTime": started, "containerStatuses": [{"state": state}]} if started else {}),
    }


def pod_list(pods):
    document = {"apiVersion": "v1", "items": pods, "kind": "List", "metadata": {}}
    return json.dumps(document, indent=4)


def test_one_trace_gives_the_same_figures_as_sacct_text_and_in_every_format(lab, tmp_path):
    trace = [run for run in make_trace(3, "2026-03-08T08:00") if run.submit == run.eligible]

    def rows(spell):
        return [
            {"job": run.number, "gpus": run.gpus, "state": run.state}
            | {name: spell(getattr(run, name)) for name in ("submit", "start", "end")}
            for run in trace
        ]

    def zulu(second):
        return f"{wall(second)}Z"

    local = rows(lambda second: wall(second, "America/Chicago", "%m/%d/%Y %I:%M %p"))
    (lines := tmp_path / "lines").write_text("\n".join(map(json.dumps, rows(zulu))))
    typed = ", ".join(f'"{n}"::timestamptz as "{n}"' for n in ("submit", "start", "end"))
    duckdb.sql(f"""copy (select * replace ({typed}) from read_json('{lines}', timestampformat='x'))
        to '{tmp_path}/typed' (format parquet)""")
    gpus = [{"nvidia.com/gpu": str(run.gpus)} for run in trace]
    forms = {
        "csv": HEADER + "".join(",".join(map(str, r.values())) + "\n" for r in local),
        "jsonl": lines.read_text(),
        "json": json.dumps({"total": 1, "jobs": rows(lambda second: second * 1000)}),
        "parquet": (tmp_path / "typed").read_bytes(),
        "pods": pod_list(
            [
                pod(str(r["job"]), "Succeeded", r["submit"], r["start"], r["end"], limits)
                for r, limits in zip(rows(zulu), gpus, strict=True)
            ]
        ),
        "sacct": as_text(trace),
    }
    kinds = {"pods": "job-table", "sacct": "slurm"}
    lab.at("2026-12-28")
    sources = ""
    for name in forms:
        keys = kinds.get(name, f"job-table, {MAP}, timezone: America/Chicago, date_order: mdy")
        sources += f"  {name}: {{path: logs/{name}, kind: {keys}}}\n"
    lab.settings(f"fleet: test\nstart: 2026-01\nsources:\n{sources}")
    found = trial(lab, **forms)
    # Under one id, the sources' jobs would count once between them.
    found.db.execute("update evidence.scheduler_jobs set job_id = source || job_id")

    expected = sum(run.gpus * (run.end - run.start) / 3600 for run in trace)
    assert found.hours("source") == pytest.approx(dict.fromkeys(forms, expected))
    peak = max(sum(r.gpus for r in trace if r.start <= run.start < r.end) for run in trace)
    peaks = found.rows("demand", "source, max(peak_devices)", "group by 1")
    assert dict(peaks) == dict.fromkeys(forms, peak)
    curve = "list((hour_at, mean_devices, peak_devices, queued_devices) order by hour_at)"
    curves = dict(found.rows("demand", f"source, {curve}", "group by 1"))
    assert curves == dict.fromkeys(forms, curves["sacct"])


def test_running_waiting_shared_and_unreadable_rows(lab):
    table(lab, f"{MAP}, states: {{Zombi: failed}}")
    first = [
        row(1, 0.5, "Done", 1, 5),
        row(2, 2, "RUNNING", 2, "2026-03-20 00:00"),
        row(3, 4, "RUN", 4, ""),
        row(4, 8, "PEND", "2026-03-11 00:00", "0"),
        row(5, 8, "HELD", "", ""),
        row(6, 1, "ZOMBI", 5, 6),
        row(7, "", "DONE", 1, 2),
        row(8, 1, "DONE", 3, 2),
        row(9, 1, "DONE", 1, ""),
        row(10, 1, "DONE", DAY, 2),
        row(11, 1, "DONE", 1, 3),
        row(11, 1, "DONE", 2, 3),
        "12,1\n",
        row(13, 1, "LOST", 1, ""),
        row(14, -1, "DONE", 1, 2),
        "Total,31,,,,\n",
    ]
    later = {"job": 2.0, "gpus": 2, "state": "done", "submit": f"{DAY}T00:00Z"}
    later |= {"start": f"{DAY}T04:00+02:00", "end": epoch(f"{DAY}T09:00")}
    found = trial(lab, a=HEADER + "".join(first), b=f'\n{json.dumps(later)}\n{{"job": 3, "gp')
    assert found.hours() == 0.5 * 4 + 2 * 7 + 4 * (6 - 4) + 1 + 2
    assert found.queued_hours() == 0.5 + 2 * 2 + 4 * 4 + 8 * 6 + 5 + 1
    assert found.rows("operations", "jobs_completed, jobs_failed") == [(3, 1)]
    named = dict(re.findall(r"logs/(\w, line \d+): (.*); set aside", found.warnings))
    causes = {
        "a, line 8": "GPU count is blank",
        "a, line 9": "ends before it starts",
        "a, line 10": "over but has no end",
        "a, line 11": "start is not a date with a time",
        "a, line 13": "`map.id`",
        "a, line 14": "has 2 fields",
        "a, line 15": "`states`",
        "a, line 16": "devices is not a number",
        "b, line 3": "damaged",
    }
    assert named.keys() == causes.keys()
    assert [place for place, cause in causes.items() if cause not in named[place]] == []
    assert "(and 7 more), of 9 such lines in all; set aside" in found.notices("gap")["2026-03"]


def test_nested_keys_thousandths_models_hosts_and_elapsed_over_a_clock_change(lab):
    keys = "id: [job, task], devices: asked.nvidia.com/gpu, milli: milli, start: at, elapsed: s"
    options = "defaults: {devices: 0}, timezone: America/Chicago, project_from: user"
    nodes = "nodes: [{class: big, source: cluster, hosts: 'g[1-2]', model: H100}]"
    table(lab, f"map: {{{keys}, model: type, hosts: nodes, user: who}}, {options}", more=nodes)
    one = {"job": 1, "at": "2026-03-08 01:00:00", "s": 7200, "asked": {"nvidia.com/gpu": 1}}
    jobs = [
        one | {"task": 1, "milli": 250, "Type": "NVIDIA A100", "who": "a"},
        one | {"task": 2, "nodes": ["G1", "g2"], "who": "b"},
        one | {"task": 3, "nodes": "g[1-2]", "who": "b"},
        one | {"task": 4, "asked": {}},
    ]
    found = trial(lab, a=json.dumps(jobs))
    assert found.hours("device_model || (attributes ->> 'user')") == {"A100a": 0.5, "H100b": 4}
    assert not found.warnings


@pytest.mark.parametrize(
    ("options", "content", "said"),
    [
        (MAP, "job,gpus,state,submit,start,stop\n", "a, line 1: the header lacks 'end'"),
        (MAP, '[{"job": 1, "gpus": 1, "begin": 0}]', "no record has 'start'"),
        (MAP, HEADER + row(1, 1, "DONE", "03/04/2026 10:00", ""), "a, line 2: .*date_order"),
        (MAP, HEADER + row(1, 1, "DONE", "427061", "427099"), "a, line 2: no job can be read"),
        ("", HEADER, "needs a `map`"),
        ("", pod_list([pod("a", "Pending", DAY)])[:-30], "cut short"),
    ],
)
def test_a_file_that_cannot_be_understood_is_refused(lab, options, content, said):
    table(lab, options)
    with pytest.raises(LedgerError, match=said):
        trial(lab, a=content)


def test_pods_need_no_map(lab):
    def at(hour):
        return f"{DAY}T{hour:02}:00:00Z"

    def asking(gpus, **more):
        return {"resources": {"requests": {"nvidia.com/gpu": gpus}}} | more

    one, mig = {"nvidia.com/gpu": "1"}, {"nvidia.com/mig-3g.20gb": "7"}
    setup = [asking("2"), asking("1", restartPolicy="Always")]
    pods = [
        pod("pulling", "Pending", at(0), at(8), limits=one),
        pod("waiting", "Pending", at(7), limits=one),
        pod("gated", "Pending", at(0), limits=one, schedulingGates=[{"name": "quota"}]),
        pod("sliced", "Succeeded", at(0), at(0), at(1), mig | {"amd.com/gpu": "1"}),
        pod(
            "sidecar", "Failed", at(0), at(0), at(1), {"nvidia.com/gpu": "2"}, initContainers=setup
        ),
        pod("shared", "Succeeded", at(0), at(0), at(2), {"nvidia.com/gpu.shared": "1"}),
        pod("tpu", "Succeeded", at(0), at(0), at(2), {"google.com/tpu": "4"}),
        pod("card", "Succeeded", at(0), at(0), at(2), {"example.com/big-card": "3"}),
        pod("cpu", "Succeeded", at(0), at(0), at(10)),
    ]
    table(lab, "gpus_per_unit: {nvidia.com/gpu.shared: 0.25, example_com_big_card: 2}")
    found = trial(lab, a=pod_list(pods), b=pod_list([]))
    declared = {"shared": 0.5, "card": 12}
    assert found.hours("project") == {"pulling": 2, "sliced": 3 + 1, "sidecar": 3} | declared
    assert found.queued_hours() == 8 + 3
    assert "google.com/tpu" in found.notices("unresolved")["2026-03"]
    assert "only pods that still exist" in found.notices("note")["2026-03"]
    lab.write("logs/b", '{"items": [{"kind": "Node"}]}')
    [known] = take_survey(lab.ledger, [lab.folder / "logs"]).found.values()
    assert (known.kind.name, known.learned.first_month) == ("job-table", "2026-03")


@pytest.mark.integration
def test_a_changed_map_is_named_until_the_month_is_restated(lab):
    rows = [row(1, 2, "DONE", 1, 3), f"2,0,DONE,{','.join(['2026-04-02 00:00'] * 3)}\n"]
    lab.write("logs/a", f"name,{HEADER}" + "".join(f"n{line[0]},{line}" for line in rows))
    table(lab, start="2026-03")
    lab.run()
    assert (hours(lab), rollup(lab)["2026-03"]) == (4, "closed")
    table(lab, MAP.replace("id: job", "id: name"), start="2026-03")
    assert "would alter closed months" in lab.run(status=1).err
    assert "change of `map`" in rollup(lab, "notes")["2026-04"]
    lab.ok("restate 2026-03 --source cluster --reason 'ids are names'")
    assert (hours(lab), rollup(lab)["2026-03"]) == (4, "closed")


def follow_recipe(lab, script, log, **more):
    lab.write(script, re.search(rf"(?s)```\w+\n(# {script}\n.*?)```", MANUAL)[1])
    settings = yaml.safe_load(re.search(r"(?s)```yaml\n(kind: .*?)```", MANUAL)[1])
    awk = ["awk", "-F:", "-v", "name=gpu", "-v", f"per={more.pop('per', 'job')}", "-f"]
    command = [*(awk if script.endswith("awk") else [sys.executable]), lab.folder / script]
    made = subprocess.run(command, input=log, capture_output=True, text=True, check=True)
    table(lab, f"map: {json.dumps(settings['map'])}", **more)
    return trial(lab, jobs=made.stdout)


def test_the_recipe_for_lsf(lab):
    def line(task, hosts, effective, status=64, start=3600):
        at = epoch(DAY)
        begun = f'"JOB_FINISH" "10.1" {at + 10800} 7 1 0 4 {at} 0 0 {start and at + start}'
        listed = " ".join([str(len(hosts)), *map(json.dumps, hosts)])
        rest = ["0"] * 53
        rest[0], rest[3], rest[24], rest[29] = (
            status,
            '"a ""b"" ngpus_physical=9"',
            '"vision"',
            task,
        )
        tail = f'0 0 0 0 0 "select[type == local] rusage[{effective}]" ""'
        named = '"u" "gpu"' + ' ""' * 9
        return f'{begun} {named} 1 "asked" {listed}  {" ".join(map(str, rest))} {tail}\n'

    log = [
        line(1, ["a", "a", "b", "b"], "ngpus_physical=2.00"),
        line(2, ["3*a", "b"], "mem=5:ngpus_physical=2.00/task", status=32),
        line(3, ["a"], "mem=5"),
        line(4, [], "ngpus_physical=1.00", status=32, start=0),
        line(5, ["a"], "ngpus_shared=1"),
        '"JOB_RESIZE" "10.1"\n',
    ]
    found = follow_recipe(lab, "lsf.py", "".join(log))
    assert found.hours("project") == {"vision": 2 * (2 * 2 + 4 * 2)}
    assert found.queued_hours() == 2 * 2 + 4 * 2 + 3
    assert "line 6" in found.notices("gap")["2026-03"]


def test_the_recipe_for_grid_engine(lab):
    def line(task, category, name="train", part="NONE"):
        at, fields = epoch(DAY), ["0"] * 45
        fields[:11] = "gpu.q", "a", "g", "u", name, 7, "sge", 0, at, at + 3600, at + 10800
        fields[31], fields[34], fields[35], fields[39], fields[41] = (
            "vision",
            4,
            task,
            category,
            part,
        )
        return ":".join(map(str, fields)) + "\n"

    log = [
        "# Version: 8.1.9\n",
        line(1, "-l gpu=2,h_rt=60 -pe mpi 4"),
        line(1, "-l gpu=2,h_rt=60 -pe mpi 4", part="1.b"),
        line(2, "-l h_rt=60,gpu=1"),
        line(3, "-l no_gpu=1 -soft -l gpu=1"),
        line(4, "-l gpu=1", name="a:b"),
    ]
    found = follow_recipe(lab, "sge.awk", "".join(log), per="slot")
    assert found.hours("project") == {"vision": 2 * 4 * (2 + 1)}
    assert "line 5" in found.notices("gap")["2026-03"]


@pytest.mark.parametrize(
    ("script", "name", "expected"),
    [("sge.awk", "uge.log", (1652124460 - 1652111622) / 3600), ("lsf.py", "lsf.log", 0)],
)
def test_the_recipes_on_public_logs(lab, samples, script, name, expected):
    log = (samples / "schedulers/xdmod-lgpl" / name).read_text()
    found = follow_recipe(lab, script, log, start="2011-01")
    assert found.hours() == pytest.approx(expected)
    assert not found.warnings
