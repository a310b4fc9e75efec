"""The product as users run it: in processes of its own, with Dagster and dbt."""

import contextlib
import os
import shlex
import signal
import subprocess
import sys

from ledger_pipeline_tests.lab import Lab, Outcome

COMMAND = [sys.executable, "-m", "ledger_pipeline"]


class RealLab(Lab):
    """A lab without shortcuts. Its clock cannot be pinned."""

    def command(self, line):
        return [*COMMAND, "-C", str(self.folder), *shlex.split(line)]

    def cli(self, *arguments):
        line = arguments[0] if len(arguments) == 1 else shlex.join(map(str, arguments))
        done = subprocess.run(self.command(line), capture_output=True, text=True, timeout=600)
        assert "Traceback" not in done.stderr, done.stderr
        return Outcome(done.returncode, done.stdout, done.stderr)

    def start(self, line, **options):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(self.command(line), **quiet | options)


@contextlib.contextmanager
def serving(command, log, **options):
    """A server, and whatever it starts, for the length of the block."""
    with log.open("w") as output:
        server = subprocess.Popen(
            command, stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        yield server
    finally:
        server.send_signal(signal.SIGINT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            server.wait(30)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()
