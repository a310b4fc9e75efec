"""A synthetic lab with a month in every state, and ways to read its reports.

| Month | State | Cluster, owned | Rented |
|---|---|---|---|
| January | closed | 2 x 10 h + 4 x 5 h | 80 h for $300 after $100 of credits; 6 busy h for $18 |
| February | idle | NOT-RUN | NOT-RUN |
| March | incomplete | no log | 16 h for $80 |
| April | incomplete, no row | no log | no bill |
| May | open | 1 x 3 h | |
"""

import io
import re
from html.parser import HTMLParser

import openpyxl

from ledger_pipeline.journal.records import Accepted
from ledger_pipeline_tests.sources.bills.synthetic import as_csv, cur
from ledger_pipeline_tests.sources.schedulers.logs import job, sacct

HOSTILE = "=SUM(A1) | <script>alert(1)</script> {{ 7*7 }} [x](y) *b* _i_ &amp; \\"
A100 = "gres/gpu:a100={0},gres/gpu={0}"


def build(lab):
    lab.settings("""
        fleet: test-lab
        start: 2026-01
        synthetic: true
        sources:
          aws: {kind: aws-cur, path: bills}
          cluster: {kind: slurm, path: logs, timezone: UTC}
        nodes:
          - {class: multi-GPU node, source: cluster, hosts: "gpu[01-02]", model: A100, devices: 8}
    """)
    p4d = "BoxUsage:p4d.24xlarge"
    bills = {
        "01": [cur(p4d, 10, 400, "2026-01-06"), cur(p4d, 0, -100, "2026-01-06", kind="Credit")],
        "02": [cur("BoxUsage:t3.micro", 24, 1, "2026-02-03")],
        "03": [cur(p4d, 2, 80, "2026-03-10")],
    }
    for month, lines in bills.items():
        lab.write(f"bills/2026-{month}.csv", as_csv(lines))
    jobs = [
        job(1, "2026-01-05T08:00", 10, A100.format(2)),
        job(2, "2026-01-20T08:00", 5, A100.format(4), state="FAILED"),
        job(3, "2026-02-10T08:00", 1, "cpu=4"),
        job(4, "2026-05-04T08:00", 3, A100.format(1)),
    ]
    lab.write("logs/early.txt", sacct(*jobs[:3]))
    lab.write("logs/may.txt", sacct(*jobs[3:]))
    lab.at("2026-01-01")
    lab.ok("trigger commit --months 2 --rented-spend 300 --device-hours 200")
    lab.at("2026-01-15")
    lab.ok(
        *("log", "--project", HOSTILE, "--node", "rented, single-GPU node", "--purpose", "eval"),
        *("--hours", 6, "--clock", "device-busy", "--spend", 18, "--notes", "<r><t>x</t></r>"),
    )
    decide(lab, "CDR-0001", "Keep renting", "Demand is too brief to commit to.", None)
    decide(lab, "CDR-0002", HOSTILE, "The grant for Café Vision lapses.", f"urgent {HOSTILE}")
    lab.at("2026-05-20")
    lab.run()
    lab.ok("report")
    return lab


def decide(lab, decision_id, title, rationale, override_reason):
    """Journal an acceptance with only the terms that the reports read."""
    terms = {
        "title": title,
        "date": "2026-01-15",
        "owner": "platform-lead",
        "review_date": "2026-05-01" if override_reason else "2026-12-01",
        "scope": {"workloads": ["training"], "from": "2026-01", "to": "2026-12"},
        "capacity": {"provider": "example-cloud", "region": "east", "hardware_family": "H100"},
        "options": [{"name": "as-is", "kind": "on-demand"}],
        "chosen": "as-is",
        "confidence": "low",
    }
    accepted = Accepted(
        decision_id=decision_id,
        file=f"decisions/{decision_id}.md",
        record=terms,
        rationale=rationale,
        override_reason=override_reason,
        **{"overridden": [], "sizing_seq": None, "page": "", "calculation": ""},
        **{"traces": {}, "files": {}, "evidence": []},
    )
    with lab.clock(), lab.ledger.writing() as journal:
        journal.append([accepted])


def read(lab, name):
    return (lab.folder / "reports" / name).read_text(encoding="utf-8")


def markdown_rows(text, section):
    """The cells of the table under this numbered heading, without its headings."""
    part = text.split(f"## {section}. ")[1].split("\n## ")[0]
    lines = [line for line in part.splitlines() if line.startswith("|")][2:]
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines]


def workbook(lab):
    return openpyxl.load_workbook(io.BytesIO((lab.folder / "reports/ledger.xlsx").read_bytes()))


def sheet_rows(lab, name):
    headings, *rows = workbook(lab)[name].iter_rows(values_only=True)
    return [dict(zip(headings, row, strict=True)) for row in rows]


class Page(HTMLParser):
    """The tags of a page, and the text of each of its sections."""

    def __init__(self, lab, name="ledger.html"):
        super().__init__()
        self.tags, self.sections, self._section = [], {}, None
        self.feed(read(lab, name))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag in ("section", "header", "script"):
            self._section = dict(attributes).get("id", tag)

    def handle_data(self, data):
        joined = f"{self.sections.get(self._section, '')} {data}"
        self.sections[self._section] = " ".join(joined.split())

    def columns(self):
        """The state and the tip of every chart's columns."""
        found = [(tag.get("class", "").split(), tag) for _, tag in self.tags]
        return [(names[1], tag["title"]) for names, tag in found if names[:1] == ["column"]]
