"""A record's evidence: gathered from the ledger and from files, frozen, and read back."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from ledger_pipeline.core.duck import Connection
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.jsontext import to_json
from ledger_pipeline.decisions.grounding import grounded
from ledger_pipeline.decisions.log import Decision
from ledger_pipeline.decisions.record import Evidence, Figures
from ledger_pipeline.decisions.traces import (
    Trace,
    demand_trace,
    file_trace,
    has_operations,
    operations_trace,
)
from ledger_pipeline.decisions.waits import with_waits
from ledger_pipeline.decisions.workloads import narrowed_to
from ledger_pipeline.files.limits import MEBIBYTE
from ledger_pipeline.journal.evidence import evidence_path, freeze
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.planning.demand_file import DemandFile, file_demand
from ledger_pipeline.planning.device_models import ModelChoice

MOST_FILE_BYTES = 256 * MEBIBYTE


@dataclass
class Bundle:
    traces: dict[str, Trace] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    """Why a piece of evidence could not be had, by its name."""
    watched: list[str] = field(default_factory=list)
    """The workloads that the demand is narrowed to."""

    @property
    def demand(self) -> Trace:
        return self.traces.get("demand", Trace())

    @property
    def operations(self) -> Trace:
        return self.traces.get("operations", Trace())

    def freeze(self, ledger: Ledger) -> dict[str, dict[str, str]]:
        """Store it all, and return the hashes as the journal keeps them."""
        return {
            "traces": {name: freeze(ledger, trace.content) for name, trace in self.traces.items()},
            "files": {name: freeze(ledger, content) for name, content in self.files.items()},
        }


def frozen_bundle(ledger: Ledger, decision: Decision) -> Bundle:
    """The traces alone: no figure is computed from a file after acceptance."""
    hashes = decision.acceptance.traces
    return Bundle({n: Trace(evidence_path(ledger, sha).read_bytes()) for n, sha in hashes.items()})


def gather(
    ledger: Ledger, db: Connection, evidence: dict[str, Evidence], figures: Figures | None
) -> Bundle:
    bundle = Bundle(watched=narrowed_to(db, figures.scope.workloads) if figures else [])
    for name, item in evidence.items():
        try:
            if item.file:
                path = ledger.folder / item.file.replace("\\", "/")
                bundle.files[name] = _read_file(path, item)
                if name == "demand":
                    bundle.traces[name] = _hours_in(path, item)
            elif trace := _from_ledger(ledger, db, name, item, bundle.watched):
                bundle.traces[name] = trace
        except LedgerError as error:
            bundle.faults[name] = error.cause
    model = evidence["demand"].model if "demand" in evidence else None
    bundle.traces["demand"] = grounded(bundle.demand, db, ledger, model)
    if figures:
        bundle.traces["demand"] = with_waits(bundle.demand, db, ledger, figures)
    return bundle


def _from_ledger(
    ledger: Ledger, db: Connection, name: str, item: Evidence, watched: list[str]
) -> Trace | None:
    if item.window is None or name not in ("demand", "operations"):
        return None
    if name == "demand":
        trace = demand_trace(db, ledger.settings, item.window, item.model, item.alone, watched)
        lack = None if trace.monthly_hours else "no closed month"
    else:
        trace = operations_trace(db, item.window)
        lack = None if has_operations(trace) else "no job or utilisation figures in closed months"
    if lack:
        raise LedgerError(
            f"the ledger has {lack} from {item.from_} to {item.to}. Run it, choose other months, "
            "or give {unavailable: REASON}"
        )
    return trace


def _read_file(path: Path, item: Evidence) -> bytes:
    try:
        size = path.stat().st_size if path.is_file() else None
        if size is None:
            raise LedgerError(f"there is no file {item.file}; paths start at the ledger folder")
        if not 0 < size <= MOST_FILE_BYTES:
            limit = f"larger than {MOST_FILE_BYTES // MEBIBYTE} MiB, the limit"
            raise LedgerError(f"{item.file} is {limit if size else 'empty'}")
        content = path.read_bytes()
    except OSError as error:
        raise LedgerError(f"{item.file} cannot be read: {error.strerror}") from None
    if item.sha256 and item.sha256.lower() != hashlib.sha256(content).hexdigest():
        raise LedgerError(f"{item.file} does not have the SHA-256 given here")
    return content


def _hours_in(path: Path, item: Evidence) -> Trace:
    """Any file may be the demand trace, but only one that `plan --demand` reads is replayed."""
    try:
        demand = file_demand(DemandFile(path), None, ModelChoice(item.model))
    except LedgerError as error:
        note = f"{item.file} is frozen but not replayed: {error.cause.splitlines()[0]}"
        return Trace(to_json({"file": item.file, "notes": [note]}).encode())
    return file_trace(str(item.file), demand.devices)
