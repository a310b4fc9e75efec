"""The sizing pass: the smallest benchmarked configuration that clears a stated target."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any

from ledger_pipeline.core.jsontext import plain_decimal, to_json
from ledger_pipeline.journal.evidence import freeze
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.records import SizingPass
from ledger_pipeline.render.display import devices, figure
from ledger_pipeline.render.document import Document, Part, Table


@dataclass(frozen=True)
class Candidate:
    """One line of a results file. What was not measured is None, and clears no target."""

    configuration: str
    devices: Decimal
    throughput: Decimal | None
    """Of the whole configuration."""
    latency_seconds: Decimal | None
    passes_quality_gate: bool | None
    cost: Decimal | None = None
    quote: str | None = None


@dataclass(frozen=True)
class Target:
    """Each bound is inclusive. The quality gate must always be passed."""

    min_throughput: Decimal | None = None
    max_latency: Decimal | None = None
    max_cost: Decimal | None = None

    def stated(self) -> dict[str, Decimal]:
        return {name: bound for name, bound in asdict(self).items() if bound is not None}

    def missed_by(self, candidate: Candidate) -> list[str]:
        gate = {False: ["fails the quality gate"], None: ["has no quality-gate result"], True: []}
        misses = list(gate[candidate.passes_quality_gate])
        for name, value, bound, side in (
            ("throughput", candidate.throughput, self.min_throughput, "below"),
            ("latency", candidate.latency_seconds, self.max_latency, "above"),
            ("cost", candidate.cost, self.max_cost, "above"),
        ):
            if bound is None:
                continue
            if value is None:
                misses.append(f"{name} is not known")
            elif value < bound if side == "below" else value > bound:
                misses.append(f"{name} {plain_decimal(value)} is {side} {plain_decimal(bound)}")
        return misses


@dataclass(frozen=True)
class Sizing:
    target: Target
    candidates: list[Candidate]
    """Smallest first."""
    chosen: Candidate | None

    def why_lost(self, candidate: Candidate) -> str | None:
        if misses := self.target.missed_by(candidate):
            return "; ".join(misses)
        if self.chosen is None or candidate is self.chosen:
            return None
        if candidate.devices > self.chosen.devices:
            return f"clears the target, but is larger than {self.chosen.configuration}"
        if candidate.cost == self.chosen.cost:
            return f"clears the target at the same size, but {self.chosen.configuration} is first"
        cost = "its cost is not known" if candidate.cost is None else "costs more"
        return f"clears the target at the same size, but {cost}"

    @property
    def message(self) -> str:
        if self.chosen is None:
            return (
                "None of the candidates clears the target, so no configuration is chosen. "
                "Benchmark others, or restate the target."
            )
        return (
            f"Chosen: {self.chosen.configuration} ({devices(self.chosen.devices)}), the smallest "
            "configuration that clears the target."
        )

    @property
    def notes(self) -> list[str]:
        if (chosen := self.chosen) is None:
            return []
        notes = [
            f"{other.configuration} is larger but cheaper, and also clears the target."
            for other in self.candidates
            if other.cost is not None
            and chosen.cost is not None
            and other.cost < chosen.cost
            and not self.target.missed_by(other)
        ]
        if chosen.cost is not None and not chosen.quote:
            notes.append(f"{chosen.configuration} names no quote, so its cost is hypothetical.")
        return notes

    def outcome(self) -> dict[str, Any]:
        return {
            "target": self.target.stated(),
            "chosen": self.chosen.configuration if self.chosen else None,
            "devices": self.chosen.devices if self.chosen else None,
            "candidates": [asdict(c) | {"why_lost": self.why_lost(c)} for c in self.candidates],
        }


def choose(candidates: Sequence[Candidate], target: Target) -> Sizing:
    """Fewest devices wins, then the lowest known cost, then the order of the file."""
    ranked = sorted(candidates, key=lambda c: (c.devices, c.cost is None, c.cost or 0))
    return Sizing(target, ranked, next((c for c in ranked if not target.missed_by(c)), None))


def record_sizing(ledger: Ledger, name: str, results: bytes, sizing: Sizing) -> list[str]:
    """Freeze the results and the outcome, journal the pass, and return the two hashes."""
    outcome = sizing.outcome()
    with ledger.writing() as journal:
        evidence = [freeze(ledger, results), freeze(ledger, to_json(outcome).encode())]
        last = journal.last(SizingPass)
        if last is None or (last.evidence, last.file) != (evidence, name):
            summary = {key: outcome[key] for key in ("target", "chosen", "devices")}
            journal.append([SizingPass(evidence=evidence, file=name, **summary)])
    return evidence


def sizing_document(sizing: Sizing, kept: str) -> Document:
    """`kept` says what became of the evidence."""

    def known(value: Decimal | None) -> str:
        return "" if value is None else figure(value, 4)

    words = {
        "min_throughput": "throughput of at least {} from the whole configuration",
        "max_latency": "latency of at most {} s",
        "max_cost": "cost of at most {}",
    }
    bounds = [words[name].format(known(bound)) for name, bound in sizing.target.stated().items()]
    rows = [
        [
            c.configuration,
            *map(known, (c.devices, c.throughput, c.latency_seconds, c.cost)),
            c.quote or "",
            sizing.why_lost(c) or "chosen",
        ]
        for c in sizing.candidates
    ]
    figures = ["Devices", "Throughput", "Latency (s)", "Cost"]
    has_prices = any(c.cost is not None for c in sizing.candidates)
    caveat = "Actual prices vary, and whatever the file's costs leave out is left out here."
    parts: list[Part] = [
        sizing.message,
        f"Target: {', '.join(bounds)}, and a passed quality gate.",
        Table(["Configuration", *figures, "Quote", "Outcome"], rows, figures),
        *sizing.notes,
        *([caveat] if has_prices else []),
    ]
    return Document([*parts, kept], "Sizing pass")
