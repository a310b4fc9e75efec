"""A first `ledger.yaml`, with comments that show what else it can say."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from ledger_pipeline.journal.ledger import SCHEMA_NAME
from ledger_pipeline.render import display
from ledger_pipeline.settings.base import as_list

_SOURCE_EXAMPLES = """\
# Rows from `compute-ledger log` need no source.
# sources:
#   aws:     {kind: aws-cur, path: "s3://bills/cur/lab", project_from: "tag:team"}
#   gcp:     {kind: gcp-billing, table: acme.billing.gcp_billing_export_v1_0123}
#   cluster: {kind: slurm, path: "logs/sacct-*.txt", timezone: America/Chicago}
#   gpus:    {kind: dcgm, url: "http://localhost:9090", observes: cluster}
#   typed:   {kind: sheet, path: rentals.csv}
"""
_OPTIONAL_SECTIONS = """\
# The devices that you own. This gives utilisation, and NOT-RUN rows for idle months.
# nodes:
#   - {class: multi-GPU node, source: cluster, hosts: "gpu[01-04]", model: A100, devices: 32}

# What the usage was for. The first match wins; without one the purpose is "unclassified".
# rules:
#   - {when: {partition: "serve*"}, purpose: serving-capacity-test}

# Where alerts go, as Apprise URLs. Try them with `compute-ledger alerts test`.
# alerts:
#   targets: ["${SLACK_URL}"]
"""


@dataclass(frozen=True)
class Question:
    """A key that the files cannot settle. It is written as a comment."""

    key: str
    why: str
    example: str


@dataclass
class DraftSource:
    settings: dict[str, Any]
    remark: str
    questions: list[Question]
    guesses: dict[str, str] = field(default_factory=dict)
    """What each guessed key rests on, by its place, such as `map.spend`."""
    total: dict[str, Any] | None = None
    """The `device_hours` and `spend` that the guesses give."""

    def outcome(self, currency: str) -> str:
        if not self.total:
            return "no total until what is marked TO CHECK is settled"
        hours, spend = (
            f"{display.hours(self.total['device_hours'])} device-hours",
            self.total["spend"],
        )
        return hours if spend is None else f"{hours} and {display.money(spend, currency)}"

    @property
    def paths(self) -> list[str]:
        return list(as_list(self.settings["path"]))


@dataclass
class Draft:
    fleet: str
    start: str
    currency: str = "USD"
    is_api_only: bool = False
    sources: dict[str, DraftSource] = field(default_factory=dict)
    foreign_currencies: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """Why each file is in no source."""

    def questions(self) -> dict[str, str]:
        """Why each key needs checking, by its place in the settings."""
        asked = {
            f"sources.{name}.{question.key}": question.why
            for name, source in self.sources.items()
            for question in source.questions
        }
        others = " and ".join(self.foreign_currencies)
        return asked | ({"rates": f"some amounts are in {others}"} if others else {})

    def as_json(self) -> dict[str, Any]:
        return {
            "start": self.start,
            "currency": self.currency,
            "sources": {name: source.settings for name, source in self.sources.items()},
            "to_check": self.questions(),
            "guessed": {
                name: {"keys": list(source.guesses), "total": source.total}
                for name, source in self.sources.items()
                if source.guesses
            },
            "unrecognised": list(self.left_out),
            "left_out": self.left_out,
        }

    def text(self) -> str:
        parts = [
            f"# yaml-language-server: $schema={SCHEMA_NAME}\n"
            "# Compute Ledger's settings. Keep secrets out: ${NAME} reads the environment.\n",
            f"fleet: {_scalar(self.fleet)}\n"
            f"start: {self.start}  # the first month of the rollup\n"
            f"currency: {self.currency}\n"
            "settle_days: 5  # days after its end that a month stays open\n",
        ]
        if self.is_api_only:
            parts.append(
                "# Only managed APIs are used, so device-hours are an error.\napi_only: true\n"
            )
        else:
            parts += [*self._rates(), self._sources(), _OPTIONAL_SECTIONS]
        return "\n".join(parts)

    def _rates(self) -> list[str]:
        lines = [
            f"#   - {{currency: {code}, from: {self.start}-01, rate: RATE}}\n"
            for code in self.foreign_currencies
        ]
        heading = f"# TO CHECK: what a unit of each other currency is worth in {self.currency}.\n"
        return ["".join([heading, "# rates:\n", *lines])] if lines else []

    def _sources(self) -> str:
        heading = "# Where usage comes from. A source's name is its identity; paths start here.\n"
        if not self.sources:
            return heading + _SOURCE_EXAMPLES
        lines = ["sources:"]
        for name, source in self.sources.items():
            lines += [f"  # {display.one_line(source.remark)}", f"  {_scalar(name)}:"]
            if source.guesses:
                lines.append(f"    # The guesses below give {source.outcome(self.currency)}.")
            for key, value in source.settings.items():
                lines += _setting(key, value, source.guesses)
            for question in source.questions:
                lines.append(f"    # TO CHECK: {display.one_line(question.why)}")
                lines.append(f"    # {question.key}: {question.example}")
        return heading + "\n".join(lines) + "\n"


def escaped(text: str) -> str:
    """As part of a `path`: neither a glob, nor `${NAME}`, nor `~`."""
    return re.sub(r"[*?\[]|\$(?=\{)|^~", r"[\g<0>]", text)


def _setting(key: str, value: Any, guesses: dict[str, str]) -> list[str]:
    if guesses and isinstance(value, dict):
        marked = (
            f"      {_scalar(name)}: {_scalar(item)}  # GUESS: {display.one_line(guesses[f'{key}.{name}'])}"
            for name, item in value.items()
        )
        return [f"    {key}:", *marked]
    if key == "path" and isinstance(value, list):
        return ["    path:", *(f"      - {_scalar(item)}" for item in value)]
    return [f"    {key}: {_scalar(value)}"]


def _scalar(value: Any) -> str:
    """Bare where YAML reads that back as the same text; else JSON, which YAML includes."""
    is_plain = isinstance(value, str) and re.fullmatch(r"[^\W\d][\w./-]*", value)
    if is_plain and yaml.safe_load(value) == value:
        return str(value)
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if text.isprintable() else json.dumps(value, default=str)
