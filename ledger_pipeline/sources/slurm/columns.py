"""The columns of `sacct`: their names, what their values look like, and which are needed."""

import re
from collections.abc import Collection

from ledger_pipeline.core.errors import LedgerError

FORMAT = (
    "Cluster,JobID,JobIDRaw,Account,Partition,QOS,State,Submit,Eligible,Start,End,ElapsedRaw,"
    "Suspended,TimelimitRaw,NodeList,AllocTRES,ReqTRES"
)
OPTIONS = ("--allusers", "--allocations", "--duplicates", "--parsable2", "--noconvert")
ENVIRONMENT = {"TZ": "UTC", "SLURM_TIME_FORMAT": "%s"}
ADVICE = (
    f"Export with: {' '.join(f'{name}={value}' for name, value in ENVIRONMENT.items())} "
    f"sacct {' '.join(OPTIONS)} --starttime YYYY-MM-01 --endtime now --format={FORMAT}"
)

# Attributes for `project_from` and the rules, beyond those that every job keeps. Free text is last.
ATTRIBUTES = {
    "qos": "QOS",
    "user": "User",
    "group": "Group",
    "wckey": "WCKey",
    "reservation": "Reservation",
    "job_name": "JobName",
}

# Users write these, and sacct prints their delimiters and line breaks raw.
FREE_TEXT = frozenset(
    {"jobname", "comment", "admincomment", "systemcomment", "workdir", "submitline", "extra"}
    | {"constraints", "container", "stdin", "stdout", "stderr", "licenses"}
)
TIMES = ("submit", "eligible", "start", "end")
# Every column that is read, other than attributes.
READ = frozenset(FORMAT.lower().split(",")) - {"qos"} | {"elapsed", "timelimit", "allocgres"}
_OTHERS = {"alloccpus", "ncpus", "nnodes", "exitcode", "dbindex", "reqmem", "maxrss", "cputime"}
KNOWN = READ | FREE_TEXT | {name.lower() for name in ATTRIBUTES.values()} | _OTHERS

JOB_ID = r"\d+(_\d+|_\[[^\]]*\]?|\+\d+)?"
STEP = r"(\.[\w.+-]+)?"
TRES = r'([^\s,=|"]+=[^,=|]*(,[^\s,=|"]+=[^,=|]*)*)?'
_RESPELLED = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4},? \d\d?(:\d\d){1,2}( ?[AP]M)?"
_TIME = r"(?i:|unknown|none|n/a|\d+|\d{4}[-/]\d\d[-/]\d\d[T ][\d:.]+ ?(Z|[+-][\d:]+)?)"
_DURATION = r"|INVALID|(\d+-)?\d+(:\d+){1,2}(\.\d+)?"
SHAPES = {
    name: re.compile(pattern, re.ASCII)
    for names, pattern in {
        ("jobid", "jobidraw"): JOB_ID + STEP,
        TIMES: f"{_TIME}|{_RESPELLED}",
        ("elapsed", "suspended"): _DURATION,
        ("elapsedraw", "dbindex", "alloccpus", "ncpus", "uid", "gid"): r"[\d.,]*[KM]?",
        ("alloctres", "reqtres"): TRES,
        ("state",): r"(?i:[A-Z_]*\+?( by \S+)?)",
        ("exitcode",): r"(\d+:\d+)?",
    }.items()
    for name in names
}


def plain_name(heading: str) -> str:
    """`AllocTRES%90` and ` Alloc TRES` are both `alloctres`."""
    return re.sub(r"[^a-z]", "", heading.partition("%")[0].lower())


def wanted_columns(attributes: Collection[str]) -> frozenset[str]:
    return READ | {column.lower() for name, column in ATTRIBUTES.items() if name in attributes}


def check_columns(columns: Collection[str], file: str, line: int | None) -> None:
    """Refuse output from which GPU-hours cannot be told."""
    needs = {
        "job ids (JobID)": {"jobid", "jobidraw"},
        "start times (Start)": {"start"},
        "end times (End or Elapsed)": {"end", "elapsed", "elapsedraw"},
        "allocated GPUs (AllocTRES)": {"alloctres", "allocgres"},
    }
    if missing := [what for what, names in needs.items() if names.isdisjoint(columns)]:
        raise LedgerError(
            f"this sacct output has no {' and no '.join(missing)}. {ADVICE}", file=file, line=line
        )
