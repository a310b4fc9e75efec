"""Asking a running Slurm for its jobs, month by month."""

import os
import signal
import subprocess
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from ledger_pipeline.core import clock
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import add_months, this_month
from ledger_pipeline.settings.schedulers import Slurm
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.schedulers.set_aside import SetAside
from ledger_pipeline.sources.schedulers.sightings import (
    ZONE_MARGIN,
    month_end,
    month_start,
    sighting,
)
from ledger_pipeline.sources.schedulers.tables import SIGHTINGS
from ledger_pipeline.sources.slurm.columns import ATTRIBUTES, ENVIRONMENT, FORMAT, OPTIONS
from ledger_pipeline.sources.slurm.export import read_export

# These start a program without passing on their own environment.
_LAUNCHERS = {"ssh", "sshpass", "tsh", "sudo", "doas", "docker", "podman", "kubectl", "oc", "lxc"}
# Without this, sacct cuts the list of an array's unstarted tasks at 64 bytes.
_ENVIRONMENT = ENVIRONMENT | {"SLURM_BITSTR_LEN": "0"}
# The controller's records reach the database a little late.
_DELAY = timedelta(hours=1)
_SETTLED = "settled"
_ERROR_BYTES = 400


def collect_live(collection: Collection[Slurm]) -> None:
    wanted = [month for month in collection.window.months() if month <= this_month()]
    months = [m for m in wanted if _name(m) not in collection.memory.known]
    set_aside = SetAside(collection)
    with collection.progress("asking sacct", len(months)) as advance:
        for month in months:
            _collect_month(collection, month, set_aside, add_months(month, 1) in wanted)
            advance()


def _name(month: str) -> str:
    return f"sacct for {month}"


def _collect_month(
    collection: Collection[Slurm], month: str, set_aside: SetAside, asks_next: bool
) -> None:
    now = clock.now().replace(tzinfo=None)
    # The margin covers a wrapper through which TZ does not reach sacct.
    reply = ask(collection, month_start(month) - ZONE_MARGIN, month_end(month) + ZONE_MARGIN)
    file = collection.saved(_name(month), reply)
    reading = read_export(collection, file, set_aside, month)
    collection.cite(_name(month))
    if reading.survey and now >= month_end(month):
        collection.add_rows(SIGHTINGS, [sighting(month, "asked")])
        # A job that is still open is in the next month's reply too.
        is_final = reading.is_clean and (reading.is_settled or asks_next)
        if is_final and now >= month_end(month) + _DELAY:
            collection.memory.remember(_name(month), _SETTLED)


def ask(collection: Collection[Slurm], first_at: datetime, last_at: datetime) -> Path:
    """Run the command for a stretch of time, and return the file that holds its output."""
    source, reply = collection.source, collection.scratch / "sacct.txt"
    extra = [column for name, column in ATTRIBUTES.items() if name in collection.attributes]
    fields = dict.fromkeys([*FORMAT.split(","), *extra])
    arguments = [
        *_with_environment(source.command or []),
        *OPTIONS,
        *("--starttime", f"{first_at:%Y-%m-%dT%H:%M:%S}"),
        *("--endtime", f"{last_at:%Y-%m-%dT%H:%M:%S}"),
        f"--format={','.join(fields)}",
    ]
    _run(arguments, collection.ledger.folder, reply, source.timeout_seconds)
    return reply


def _with_environment(command: list[str]) -> list[str]:
    names = [Path(word).name for word in command]
    if "sacct" not in names[1:] or _LAUNCHERS.isdisjoint(names[: names.index("sacct", 1)]):
        return command
    at = len(names) - 1 - names[::-1].index("sacct")
    settings = [f"{name}={value}" for name, value in _ENVIRONMENT.items()]
    return [*command[:at], "env", *settings, *command[at:]]


def _run(arguments: list[str], folder: Path, reply: Path, timeout: int) -> None:
    program, errors = Path(arguments[0]).name, reply.with_suffix(".errors")
    with reply.open("wb") as out, errors.open("wb") as err:
        try:
            # In a session of its own it cannot prompt for a password, and can be ended whole.
            process = subprocess.Popen(
                arguments,
                cwd=folder,
                env=os.environ | _ENVIRONMENT,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise LedgerError(f"cannot start {program}: {cause}. Check `command`") from None
        try:
            status = process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise LedgerError(
                f"{program} timed out after {timeout} s. Check that it runs without a prompt, or "
                "raise `timeout_seconds`"
            ) from None
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                    process.wait()
    said = " ".join(errors.read_bytes()[-_ERROR_BYTES:].decode(errors="replace").split())
    # sacct can lose the database partway and still end with status 0.
    if status or "sacct: error" in said:
        raise LedgerError(
            f"{program} failed (status {status}): {said or 'it said nothing'}. Check that "
            "`command` works by hand, without a prompt"
        )
