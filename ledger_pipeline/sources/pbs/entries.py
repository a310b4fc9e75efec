"""Scanning PBS Pro, OpenPBS and Torque accounting logs into the table `entries`."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from ledger_pipeline.core.clock import horizon
from ledger_pipeline.core.duck import Connection, fetch_dicts, file_literal
from ledger_pipeline.files.text import RAW_CSV, ends_with_line_break
from ledger_pipeline.sources.pbs import gpus
from ledger_pipeline.sources.schedulers.jobs import (
    EARLIEST,
    LATEST,
    LONGEST_JOB_SECONDS,
    MOST_DEVICES,
    attributes_sql,
)
from ledger_pipeline.sources.schedulers.set_aside import BadLine

_ATTRIBUTES = {
    "user": "user",
    "group": "group",
    "job_name": "jobname",
    "project": "project",
    "reservation": "resvname",
}
_TIMES = {"submit": "ctime", "queued": "qtime", "eligible": "etime", "start": "start", "end": "end"}

_MACROS = r"""
    create or replace macro value_of(message, key) as
        nullif(split_part(split_part(message, ' ' || key || '=', 2), ' ', 1), '');
    create or replace macro text_of(message, key) as nullif(nullif(
        replace(trim(value_of(message, key), '"'''), chr(2), ' '), ''), '_pbs_project_default');
    -- Spaces within quotes are hidden, so that what remains separates the values.
    create or replace macro unspaced(message) as case
        when regexp_matches(message, '="[^"]* |=''[^'']* ') then array_to_string(list_transform(
            regexp_extract_all(message, '[^ =]+=(?:"[^"]*"|''[^'']*'')|[^ ]+'),
            lambda pair: replace(pair, ' ', chr(2))), ' ')
        else message
    end;
    create or replace macro seconds_of(span) as try_cast(split_part(span, ':', 1) as uinteger)::bigint * 3600
        + try_cast(split_part(span, ':', 2) as utinyint)::bigint * 60
        + try_cast(split_part(span, ':', 3) as utinyint);
"""


def start_entries(db: Connection, attributes: frozenset[str], declared: str) -> None:
    db.execute(_MACROS + gpus.macros_sql(declared))
    db.execute(f"""
        create or replace table entries as
        {_entries_sql("(select null::varchar as text, 0 as file_number where false)", attributes)}
    """)


def scan_entries(
    db: Connection, path: Path, number: int, attributes: frozenset[str]
) -> list[BadLine]:
    """Add a file's lines to `entries`, and return those that cannot be read."""
    cut = _cut_last_line(path)
    lines = f"""(
        select text, {number} as file_number
        from read_csv({file_literal(path)}, {RAW_CSV}, delim = chr(1), quote = '', escape = '',
            columns = {{text: 'varchar'}})
        where trim(text, ' \t\x1a') != '' and text is distinct from $cut
    )"""
    db.execute(f"insert into entries {_entries_sql(lines, attributes)}", {"cut": cut})
    condition = f"file_number = {number} and fault is not null"
    faults = fetch_dicts(db, f"select fault, bad_text from entries where {condition}")
    causes = {row["bad_text"]: row["fault"] for row in faults}
    if faults:
        db.execute(f"delete from entries where {condition}")
    if cut:
        causes[cut] = "the file is cut short"
    return _locate(path, causes) if causes else []


def _entries_sql(lines: str, attributes: frozenset[str]) -> str:
    named = {name: f"text_of(message, '{key}')" for name, key in _ATTRIBUTES.items()}
    texts = ", ".join(
        f"nullif(value_of(message, '{key}'), '0') as {name}_text" for name, key in _TIMES.items()
    )
    times = ", ".join(
        f"make_timestamp(try_cast({name}_text as uinteger) * 1000000::bigint) as {name}_at"
        for name in _TIMES
    )
    bad_times = " ".join(
        f"""when {name}_text is not null and coalesce(
            {name}_at not between '{EARLIEST}' and '{LATEST}', true) then '{key} is not a time'"""
        for name, key in _TIMES.items()
    )
    return rf"""
        with headed as (
            select file_number, text, split_part(text, ';', 1) as stamp,
                split_part(text, ';', 2) as kind, split_part(text, ';', 3) as id,
                kind in ('Q', 'S', 'E', 'R') as has_values,
                case when has_values then ' ' || unspaced(
                    substr(text, length(stamp) + length(kind) + length(id) + 4)) end as message
            from {lines}
        ), valued as (
            select *, try_strptime(left(stamp, 19), '%m/%d/%Y %H:%M:%S') as logged_at,
                split_part(id, '.', 1) as own_id, {texts},
                {gpus.GPUS} as gpus
            from headed
        ), doubting as (
            select *, {gpus.DOUBTED} as doubted from valued
        ), named as (
            select *, {gpus.UNKNOWN} as unknown from doubting
        ), timed as (
            select *, {times}, case
                when logged_at is null or logged_at not between '{EARLIEST}' and '{LATEST}'
                    or stamp[20] not in ('', '.') or strlen(kind) != 1
                    or not starts_with(text, stamp || ';' || kind || ';' || id || ';')
                    then 'it is not an accounting record'
                when logged_at > '{horizon(is_local=True)}' then 'it is dated in the future'
                -- An array's parent repeats what its tasks hold.
                when not has_values or ends_with(own_id, '[]') then null
                when own_id = '' then 'it has no job id'
                {bad_times}
                when kind = 'E' and end_at is null then 'it has no end'
                when kind in ('S', 'E') and start_at is null and contains(message, ' exec_host=')
                    and not contains(message, ' start=0') then 'it has no start'
                when end_at < start_at then 'it ends before it starts'
                when greatest(submit_at, start_at, end_at) > '{horizon(is_local=False)}'
                    then 'job ' || own_id || ' has a time in the future'
                when end_at > start_at + to_seconds({LONGEST_JOB_SECONDS})
                    then 'it ran for over eight years'
                when not gpus between 0 and {MOST_DEVICES} or gpus != floor(gpus)
                    or {gpus.IS_UNCOUNTED} then 'the GPUs of job ' || own_id || ' are not a count'
            end as fault
            from named
        )
        select file_number, logged_at, fault, case when fault is not null then text end as bad_text,
            case when not (ends_with(own_id, '[]') or contains(coalesce(message, ''), ' array_indices='))
                -- A site may let a suspended job keep its GPUs.
                and not case when kind = 'z' then contains(text, 'resources_released=')
                    and not regexp_matches(text, 'gpus?=') else false end
                then kind end as kind,
            replace(replace(own_id, '[', '_'), ']', '') as job_id,
            nullif(lower(split_part(id, '.', 2)), '') as cluster,
            coalesce(submit_at, queued_at) as submit_at, queued_at, eligible_at, start_at, end_at,
            contains(message, ' etime=') as has_eligible,
            gpus is not null or unknown is not null
                or (contains(message, 'gpu') and regexp_matches(message, '[.:=]n?gpus?=')) as names_gpus,
            {gpus.GRES} as gres,
            try_cast(value_of(message, 'Exit_status') as integer) as exit_status,
            {_for_gpus("value_of(message, 'Resource_List.walltime')")} as walltime,
            {_for_gpus("value_of(message, 'resources_used.walltime')")} as used_walltime,
            {_for_gpus("value_of(message, 'exec_host')")} as exec_host,
            {_for_gpus("coalesce(text_of(message, 'account'), text_of(message, 'project'))")} as account,
            {_for_gpus("text_of(message, 'queue')")} as "partition",
            {_for_gpus(attributes_sql(named, attributes))} as attributes
        from timed
    """


def _for_gpus(value: str) -> str:
    return f"case when gpus is not null or unknown is not null then {value} end"


def _cut_last_line(path: Path) -> str | None:
    """The last line, if it stops in the middle of a name or before its value."""
    if ends_with_line_break(path):
        return None
    with path.open("rb") as stream:
        stream.seek(max(path.stat().st_size - 2**21, 0))
        last = stream.read().splitlines()[-1].decode("utf-8-sig", errors="replace")
    has_values = re.match(r"[^;]*;[QSE];", last)
    return last if has_values and not re.search(r"""(=[^ =]+|["'])\s*$""", last[-300:]) else None


def _locate(path: Path, causes: dict[str, str]) -> list[BadLine]:
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        texts = enumerate(line.rstrip("\n").partition("\x01")[0] for line in lines)
        return [_bad_line(at + 1, text, causes[text]) for at, text in texts if text in causes]


def _bad_line(number: int, text: str, cause: str) -> BadLine:
    """A record is written when its job ends, which bounds it; its start may be lost with it."""
    seconds = re.findall(r" (?:ctime|start)=([12][0-9]{9})\b", text.replace(";", " "))
    first_at = datetime(1970, 1, 1) + timedelta(seconds=min(map(int, seconds))) if seconds else None
    last_at = None
    with suppress(ValueError):
        logged_at = datetime.strptime(text[:19], "%m/%d/%Y %H:%M:%S")
        if EARLIEST <= logged_at <= LATEST and "cut short" not in cause:
            first_at, last_at = first_at or logged_at, logged_at
    return BadLine(number, cause, first_at, last_at)
