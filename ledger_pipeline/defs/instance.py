"""The Dagster instance that belongs to a ledger, and starting its UI."""

import json
import os
import signal
import socket
import sys
from pathlib import Path

from ledger_pipeline.core.disk import write_atomically
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.journal.ledger import FOLDER_VARIABLE, Ledger

LOOPBACK = "127.0.0.1"
_INSTANCE = {
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
    "concurrency": {"runs": {"max_concurrent_runs": 2}},
}
_WORKSPACE = {
    "load_from": [
        {
            "python_module": {
                "module_name": "ledger_pipeline.definitions",
                "location_name": "compute_ledger",
            }
        }
    ]
}


def dagster_home(ledger: Ledger) -> Path:
    """`$DAGSTER_HOME` for those who run their own Dagster, else a folder in the ledger's cache."""
    if own := os.environ.get("DAGSTER_HOME"):
        return Path(own).expanduser().resolve()
    home = ledger.cache / "dagster"
    if not (home / "dagster.yaml").exists():
        write_atomically(home / "dagster.yaml", json.dumps(_INSTANCE).encode())
    return home


def serve(ledger: Ledger, port: int) -> None:
    """Become Dagster's web server and daemon, until interrupted."""
    from ledger_pipeline.warehouse.dbt import parsed_project

    # Faults show here as plain messages, rather than inside the UI as tracebacks.
    ledger.settings, ledger.journal(), parsed_project()
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        raise LedgerError(
            f"port {port} cannot be used ({os.strerror(error.errno or 0)}); choose another with --port"
        ) from None
    workspace = ledger.cache / "workspace.yaml"
    write_atomically(workspace, json.dumps(_WORKSPACE).encode())
    environment = os.environ | {
        FOLDER_VARIABLE: str(ledger.folder),
        "DAGSTER_HOME": str(dagster_home(ledger)),
        "DAGSTER_DISABLE_TELEMETRY": "1",
        "PYTHONWARNINGS": "ignore",
    }
    print(
        f"The Dagster UI is starting at http://{LOOPBACK}:{port}; stop it with Ctrl-C.", flush=True
    )
    # Dagster loads a `.env` from its working folder, and puts that folder on the import path.
    os.chdir(ledger.cache)
    arguments = [
        "dev",
        "-w",
        str(workspace),
        "-h",
        LOOPBACK,
        "-p",
        str(port),
        "--log-level",
        "warning",
    ]
    # A shell starts a background command with this ignored, and Dagster stops by sending it.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execve(sys.executable, [sys.executable, "-m", "dagster", *arguments], environment)
