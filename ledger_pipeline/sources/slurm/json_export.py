"""Scanning `sacct --json`, of Slurm 21.08 and later, into the table `records`."""

import re
from pathlib import Path

from ledger_pipeline.core.duck import file_literal
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.documents import copy_list
from ledger_pipeline.files.limits import LINE_BYTES
from ledger_pipeline.sources.schedulers.set_aside import BadLine
from ledger_pipeline.sources.slurm.columns import ADVICE, wanted_columns
from ledger_pipeline.sources.slurm.records import Scanner, records_sql
from ledger_pipeline.sources.slurm.resources import read_resources

# A login banner may come before the document.
_OPENING = r'(?m)^\s*\{\s*"(?:meta|jobs|errors|warnings)"\s*:'
_BASE_STATES = (
    "['BOOT_FAIL', 'CANCELLED', 'COMPLETED', 'DEADLINE', 'FAILED', 'NODE_FAIL', 'OUT_OF_MEMORY',"
    "'PENDING', 'PREEMPTED', 'RUNNING', 'SUSPENDED', 'TIMEOUT']"
)
_TRES_LIST = "struct(type varchar, name varchar, count varchar)[]"
_TIMES = ("submission", "eligible", "start", "end", "elapsed", "suspended", "limit")
_SHAPE = {
    **dict.fromkeys(("cluster", "job_id", "account", "partition", "nodes"), "varchar"),
    **dict.fromkeys(("qos", "user", "group", "name"), "varchar"),
    "wckey": "json",
    "reservation": "json",
    "array": "struct(job_id json, task_id json, task varchar, limits json)",
    "het": "struct(job_id json, job_offset json)",
    "state": 'struct("current" json)',
    "time": f"""struct({", ".join(f'"{name}" json' for name in _TIMES)})""",
    "tres": f"struct(allocated {_TRES_LIST}, requested {_TRES_LIST})",
}
_MACROS = f"""
    -- From 23.02 on, a number that may be unset is {{set, infinite, number}}.
    create or replace macro number_in(value) as case
        when not starts_with(value, '{{') then value ->> '$'
        when (value ->> 'set') = 'true' and (value ->> 'infinite') is distinct from 'true'
            then value ->> 'number'
    end;
    create or replace macro index_in(value) as nullif(number_in(value), '4294967294');
    create or replace macro tres_text(items) as coalesce(array_to_string(list_transform(
        list_filter(items, lambda item: item.type in ('gres', 'cpu')),
        lambda item: concat_ws('/', item.type, nullif(item.name, '')) || '=' || coalesce(item.count, '')
    ), ','), '');
    -- From 23.11 on, the state is a list. The text output shows these flags in its place.
    create or replace macro state_in(states) as coalesce(
        list_filter(states, lambda s: s in ('REQUEUED', 'RESIZING', 'REVOKED'))[1],
        list_filter(states, lambda s: list_contains({_BASE_STATES}, s))[1],
        states[1]
    );
"""
_FIELDS = {
    "jobid": """coalesce(
        nullif(number_in("array".job_id), '0') || '_' || coalesce(
            '[' || nullif("array".task, '') || coalesce('%' || nullif(
                number_in("array".limits -> '$.max.running.tasks'), '0'), '') || ']',
            index_in("array".task_id)),
        nullif(number_in(het.job_id), '0') || '+' || index_in(het.job_offset),
        job_id, '')""",
    "jobidraw": "job_id",
    **{name: f'"{name}"' for name in ("cluster", "account", "partition", "qos", "user", "group")},
    "jobname": "name",
    "wckey": "wckey ->> 'wckey'",
    "reservation": "reservation ->> 'name'",
    "nodelist": "nodes",
    "state": """case when starts_with(state."current", '[')
        then state_in(state."current" ->> '$[*]') else state."current" ->> '$' end""",
    "submit": "coalesce(number_in(time.submission), '')",
    **{name: f"""coalesce(number_in(time."{name}"), '')""" for name in _TIMES[1:4]},
    "elapsedraw": "number_in(time.elapsed)",
    "suspended": """format('{}:{:02}:{:02}', seconds // 3600, seconds // 60 % 60, seconds % 60)""",
    "timelimitraw": """nullif(nullif(number_in(time."limit"), '4294967294'), '4294967295')""",
    "alloctres": "tres_text(tres.allocated)",
    "reqtres": "tres_text(tres.requested)",
}
COLUMNS = tuple(_FIELDS)


def is_json(head: str) -> bool:
    return bool(re.search(_OPENING, head))


def scan_json(scanner: Scanner, path: Path, name: str) -> list[BadLine]:
    """Fill `records`, and return the jobs that could not be read, numbered by position."""
    db, jobs = scanner.db, scanner.scratch / "jobs.json"
    _copy_jobs(path, jobs, name)
    wanted = [column for column in COLUMNS if column in wanted_columns(scanner.attributes)]
    shape = ", ".join(f""""{key}": '{kind}'""" for key, kind in _SHAPE.items())
    fields = f"""(
        select row_number() over () as line, time is not null and tres is not null as is_whole,
            {", ".join(f'{_FIELDS[column]} as "{column}"' for column in wanted)}
        from (
            select *, try_cast(number_in(time.suspended) as uinteger) as seconds
            from read_json({file_literal(jobs)}, format = 'array', records = true,
                hive_partitioning = false, maximum_object_size = {LINE_BYTES},
                columns = {{{shape}}})
        )
    )"""
    db.execute(_MACROS)
    select = records_sql(fields, wanted, scanner.attributes)
    db.execute(f"create or replace table records as {select}")
    jobs.unlink()
    read_resources(db, scanner.declared)
    faults = db.execute("""
        select line, case when is_whole then fault else 'it has no `time` or no `tres`' end
        from records where not is_valid
    """).fetchall()
    db.execute("delete from records where not is_valid")
    return [BadLine(number, fault, is_position=True) for number, fault in faults]


def _copy_jobs(path: Path, target: Path, name: str) -> None:
    if (envelope := copy_list(path, "jobs", target, name, _OPENING)) is None:
        raise LedgerError(f"this JSON has no list of `jobs`. {ADVICE}", file=name)
    if envelope.get("errors"):
        raise LedgerError(
            "sacct reported errors in this document, so jobs may be missing; export it again",
            file=name,
        )
