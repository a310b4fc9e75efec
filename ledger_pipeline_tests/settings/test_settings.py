from decimal import Decimal

import pytest

from ledger_pipeline.core.hosts import expand_hosts

BASE = "fleet: lab\nstart: 2026-01\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (BASE + "setle_days: 3", "line 3: unknown key `setle_days`. Did you mean `settle_days`?"),
        (
            BASE + "sources:\n  c:\n    kind: slurm\n    path: x\n    timezon: UTC",
            "line 7: unknown key `sources.c.timezon`. Did you mean `timezone`?",
        ),
        (
            BASE + "sources:\n  c: {kind: slrm, path: x}",
            "line 4: `sources.c.kind` is 'slrm'. Did you mean `slurm`?",
        ),
        (BASE + "sources:\n  c: {path: x}", "line 4: `sources.c` needs a 'kind'"),
        (
            BASE + "sources:\n  c: {kind: slurm, path: x, timezone: Mars/Base}",
            "line 4: `sources.c.timezone`: 'Mars/Base' is not a time zone",
        ),
        (
            BASE + "sources:\n  c: {kind: slurm, path: x, billed_by: aws}",
            "line 4: `sources.c.billed_by`",
        ),
        (BASE + "sources:\n  c: {kind: slurm, path: x, ownership: rented}", "give it a `rate`"),
        (BASE + "sources:\n  log: {kind: sheet, path: x}", "line 4: `sources.log`"),
        (
            BASE + "sources:\n  c: {kind: sheet, path: x}\n  c: {kind: sheet, path: y}",
            "line 5: `c` is given twice",
        ),
        (
            BASE + "nodes:\n  - {class: a}\n  - {class: b, hosts: 'g[01-'}",
            "line 5: `nodes[2].hosts`",
        ),
        (BASE + "rules:\n  - {when: {partiton: x}, purpose: y}", "Did you mean `partition`?"),
        (BASE + "rates: [{currency: EUR, from: 2026-01-01, rate: 0}]", "line 3: `rates[1].rate`"),
        (BASE + "alerts: {targets: [${URL}]}", "line 3: not valid YAML"),
        (BASE + "sources:\n\tc: x", "Indent with spaces"),
        (BASE + "x: " + "[" * 5000, "nests deeper"),
        (BASE + "x: &a [*a]", "nests deeper"),
        ("fleet: lab\nstart: January", "line 2: `start`: January is not a month"),
        ("fleet: lab", "`start` is missing"),
        ("", "line 1: it needs at least"),
    ],
)
def test_a_fault_is_named_with_its_line(lab, text, expected):
    lab.write("ledger.yaml", text)
    error = lab.run(status=1).err
    assert "ledger.yaml" in error
    assert expected in error
    assert lab.record() == {}


def test_values_are_taken_as_typed(lab):
    text = (
        BASE
        + "sources:\nrates: [{currency: nok, from: 2026-01-01, rate: 0.10}]\n"
        + "rules: [{when: {account: 012345, region: no}, purpose: ü}]"
    )
    lab.write("ledger.yaml", text.replace("\n", "\r\n").encode("utf-16"))
    settings = lab.ledger.settings
    assert settings.rules[0].when == {"account": ["012345"], "region": ["no"]}
    assert (settings.rates[0].currency, settings.rates[0].rate) == ("NOK", Decimal("0.10"))
    assert settings.rules[0].purpose == "ü"


def test_a_path_from_the_environment_is_not_journalled(lab, monkeypatch):
    monkeypatch.setenv("PLACE", "s3cr3t-folder")
    lab.settings(BASE + "sources: {c: {kind: slurm, path: '${PLACE}/x'}}")
    assert "${PLACE}/x" in lab.run(status=1).err
    assert not any(b"s3cr3t" in content for content in lab.record().values())


def test_host_lists():
    assert expand_hosts("g[08-10,12],r[1-2]n[1-2],x") == [
        "g08",
        "g09",
        "g10",
        "g12",
        "r1n1",
        "r1n2",
        "r2n1",
        "r2n2",
        "x",
    ]
    for bad in ("g[3-1]", "g[1-999999999]", "g[1-999][1-999]", "g]"):
        with pytest.raises(ValueError, match=r"\[|\]"):
            expand_hosts(bad)
