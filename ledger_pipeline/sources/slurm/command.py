"""Running `sacct` for a stretch of time."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.settings.schedulers import Slurm
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.slurm.columns import ATTRIBUTES, ENVIRONMENT, FORMAT, OPTIONS

# These start a program without passing on their own environment.
_LAUNCHERS = {"ssh", "sshpass", "tsh", "sudo", "doas", "docker", "podman", "kubectl", "oc", "lxc"}
# Without this, sacct cuts the list of an array's unstarted tasks at 64 bytes.
_ENVIRONMENT = ENVIRONMENT | {"SLURM_BITSTR_LEN": "0"}
_ERROR_LETTERS = 400
_NARROWEST = timedelta(hours=1)
_TOO_WIDE = re.compile("too wide of a date range|result exceeds size limit", re.IGNORECASE)
# Every client logs these as errors while it reads its configuration, and carries on.
_OF_CONFIGURATION = re.compile(
    r"ignor|defunct|deprecated|obsolete|no longer|been (removed|renamed|replaced)|translating"
    r"|please remove|(slurm|gres|cgroup)\.conf|_parse_next_key|nodenames?=|more than once",
    re.IGNORECASE,
)
_OF_DATABASE = re.compile(r"dbd|database|connect|persist|socket\b|timed? ?out", re.IGNORECASE)


class _TooWide(LedgerError):
    """The database would not give this much at once."""


@dataclass
class Sacct:
    collection: Collection[Slurm]
    widest: timedelta = timedelta.max

    def ask(self, first_at: datetime, last_at: datetime) -> Path:
        """The file that holds the output, asked for in as many parts as the database wants."""
        reply, part = (self.collection.scratch / name for name in ("sacct.txt", "sacct-part.txt"))
        reply.unlink(missing_ok=True)
        while first_at < last_at:
            width = min(last_at - first_at, self.widest)
            try:
                self._run(first_at, first_at + width, part)
            except _TooWide:
                if width <= _NARROWEST:
                    raise
                self.widest = timedelta(hours=-(-width // (2 * _NARROWEST)))
                continue
            _append(part, reply)
            first_at += width
        return reply

    def _run(self, first_at: datetime, last_at: datetime, reply: Path) -> None:
        collection, source = self.collection, self.collection.source
        extra = [column for name, column in ATTRIBUTES.items() if name in collection.attributes]
        fields = dict.fromkeys([*FORMAT.split(","), *extra])
        arguments = [
            *_with_environment(source.command or []),
            *OPTIONS,
            *("--starttime", f"{first_at:%Y-%m-%dT%H:%M:%S}"),
            *("--endtime", f"{last_at:%Y-%m-%dT%H:%M:%S}"),
            f"--format={','.join(fields)}",
        ]
        status, said = _execute(arguments, collection.ledger.folder, reply, source.timeout_seconds)
        # sacct can lose the database partway and still end with status 0.
        errors = [line for line in said.splitlines() if "sacct: error" in line]
        grave = [e for e in errors if _OF_DATABASE.search(e) or not _OF_CONFIGURATION.search(e)]
        if status or grave or _TOO_WIDE.search(said):
            raise (_TooWide if _TOO_WIDE.search(said) else LedgerError)(
                f"{Path(arguments[0]).name} failed (status {status}): "
                f"{_shortened(said if status else ' '.join(grave)) or 'it said nothing'}. Check "
                "that `command` works by hand, without a prompt"
            )
        if errors:
            collection.warn(
                f"sacct answered, but finds fault with its setup: {_shortened(errors[0])}"
            )


def _shortened(said: str) -> str:
    return " ".join(said[-_ERROR_LETTERS:].split())


def _append(part: Path, reply: Path) -> None:
    """Less the lines that both begin with: the header, any banner, and jobs that are there."""
    if not reply.exists():
        part.replace(reply)
        return
    with part.open("rb") as new, reply.open("rb") as old, reply.open("ab") as out:
        out.write(next((line for line in new if line != old.readline()), b""))
        shutil.copyfileobj(new, out)


def _with_environment(command: list[str]) -> list[str]:
    names = [Path(word).name for word in command]
    if "sacct" not in names[1:] or _LAUNCHERS.isdisjoint(names[: names.index("sacct", 1)]):
        return command
    at = len(names) - 1 - names[::-1].index("sacct")
    settings = [f"{name}={value}" for name, value in _ENVIRONMENT.items()]
    return [*command[:at], "env", *settings, *command[at:]]


def _execute(arguments: list[str], folder: Path, reply: Path, timeout: int) -> tuple[int, str]:
    """Its status, and what it wrote to standard error."""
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
    return status, errors.read_text(errors="replace")
