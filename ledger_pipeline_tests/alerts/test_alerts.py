import logging
import shutil

import pytest

from ledger_pipeline.alerts.targets import Target
from ledger_pipeline_tests.inputs import configure, log_line, sheet
from ledger_pipeline_tests.servers import MailServer, Webhook

HIGH = [("2026-01-10", 10, 400), ("2026-02-10", 10, 400)]


@pytest.fixture
def hook(monkeypatch):
    with Webhook() as hook:
        monkeypatch.setenv("HOOK", hook.url)
        yield hook


@pytest.fixture
def lab(lab, hook):
    configure(lab, "typed", extra="alerts: {targets: ['${HOOK}']}")
    lab.at("2026-01-01")
    lab.ok("trigger commit --months 2 --rented-spend 300")
    lab.at("2026-03-10")
    lab.write("rows.csv", sheet(*HIGH))
    return lab


@pytest.mark.integration
def test_a_message_says_what_fired_and_what_to_do_next(lab, hook):
    lab.run()
    [message] = hook.messages
    assert message["title"] == "[lab] The purchase trigger fired in 2026-02"
    for part in ("$300", "2026-01 (closed)", "$400", "never an order", "Next: compute-ledger"):
        assert part in message["message"]
    lab.ok("verify --checkpoint " + message["message"].split("Journal head: ")[1])


@pytest.mark.integration
def test_an_outage_delays_one_target_and_nothing_is_sent_twice(lab, hook):
    mail = MailServer()
    configure(lab, "typed", extra=f"alerts: {{targets: ['{mail.url}', '${{HOOK}}']}}")
    assert "wait for a later run" in lab.run().err
    assert (len(hook.messages), lab.query("select is_delivered from alerts")) == (1, [(False,)])
    assert "FAIL  target mailto-" in lab.ok("doctor", status=1).out
    with mail:
        lab.run(), lab.run()
        shutil.rmtree(lab.folder / ".cache")
        lab.run()
        lab.ok("doctor")
    assert (len(hook.messages), len(mail.messages)) == (1, 1)
    assert lab.query("select is_delivered from alerts") == [(True,)]


@pytest.mark.integration
def test_a_webhook_that_was_down_gets_its_alert_afterwards_and_no_secret_shows(lab, hook, caplog):
    caplog.set_level(logging.DEBUG)
    configure(lab, "typed", extra=f"alerts: {{targets: ['{hook.url}']}}")
    hook.is_down = True
    said = [lab.run(), lab.ok("alerts test", status=1), lab.ok("alerts list"), lab.ok("doctor")]
    hook.is_down = False
    said.append(lab.run())
    assert len(hook.messages) == 1
    assert "s3cr3t" not in "".join(outcome.text for outcome in said) + caplog.text
    files = [p for p in lab.folder.rglob("*") if p.is_file() and p.name != "ledger.yaml"]
    assert not [path for path in files if b"s3cr3t" in path.read_bytes()]


@pytest.mark.integration
def test_one_alert_per_streak_however_it_grows_or_moves(lab, hook):
    lab.write("rows.csv", sheet(("2026-01-10", 10, 1), HIGH[1], ("2026-03-10", 10, 400)))
    lab.at("2026-04-10")
    lab.run()
    later = [
        ("2026-03-10", 10, 400),
        ("2026-04-10", 1, 1),
        ("2026-05-10", 1, 300),
        ("2026-06-10", 1, 300),
    ]
    lab.write("rows.csv", sheet(*HIGH, *later))
    lab.at("2026-07-10")
    lab.run()
    assert hook.titles == [
        "[lab] The purchase trigger fired in 2026-03",
        "[lab] The purchase trigger fired in 2026-06",
        "[lab] The verdict changed: 2026-02 from not-fired to fired",
        "[lab] 2026-01 had closed, and its figures have moved",
    ]


def test_a_first_backfill_of_three_years_sends_one_message_per_kind(lab, hook):
    lab.at("2029-01-10")
    days = [
        f"{year}-{month:02}-10"
        for year in (2026, 2027, 2028)
        for month in range(1, 13)
        if month % 4
    ]
    lab.write("rows.csv", sheet(*[(day, 10, 400) for day in days]))
    lab.run()
    assert lab.query("select kind, count(*) from alerts group by 1 order by 1") == [
        ("month-incomplete", 9),
        ("purchase-trigger", 9),
    ]
    assert len(hook.messages) == 2
    assert "2026-04 is incomplete" in hook.messages[1]["message"]


@pytest.mark.integration
def test_a_new_target_gets_no_history(lab, hook):
    configure(lab, "typed")
    lab.run()
    configure(lab, "typed", extra="alerts: {targets: ['${HOOK}']}")
    lab.run()
    assert hook.messages == []
    assert lab.query("select is_delivered from alerts") == [(False,)]


@pytest.mark.integration
def test_one_alert_per_failure_episode(lab, hook):
    good = sheet(("2026-01-10", 1, 1), ("2026-02-10", 1, 1))
    for content in ("broken", "still broken", good, "broken again"):
        lab.write("rows.csv", content)
        lab.run(status=0 if content == good else 1)
    assert hook.titles.count("[lab] The source typed failed") == 2


@pytest.mark.integration
def test_a_run_that_breaks_as_a_whole_alerts_once(lab, hook):
    lab.run()
    for sources, status in [((), 1), ((), 1), (("typed",), 0), ((), 1)]:
        configure(lab, *sources, extra="alerts: {targets: ['${HOOK}']}")
        lab.run(status=status)
    assert hook.titles.count("[lab] A run failed") == 2


@pytest.mark.integration
def test_status_check_waits_for_an_acknowledgement(lab):
    lab.run()
    lab.ok("status --check", status=3)
    lab.ok("alerts ack nonsense", status=1)
    [alert] = lab.ok("alerts list --json").json
    lab.ok("alerts", "ack", alert["alert_key"])
    lab.ok("status --check")
    assert lab.query("select is_acknowledged from alerts") == [(True,)]


def test_an_unset_variable_stops_only_its_target_and_is_named(lab, hook):
    configure(lab, "typed", extra="alerts: {targets: ['${UNSET_HOOK}', '${HOOK}']}")
    assert "${UNSET_HOOK} is not set" in lab.run().err
    assert len(hook.messages) == 1


def test_text_stays_text_in_a_mail(lab):
    with MailServer() as mail:
        lab.write(
            "ledger.yaml",
            f'fleet: "<b>x</b> {{{{ 7 * 7 }}}}\\r\\nBcc: other@example.com"\n'
            f"start: 2026-01\nalerts: {{targets: ['{mail.url}']}}",
        )
        lab.ok("alerts test")
    [message] = mail.messages
    assert message["Bcc"] is None
    assert "<b>x</b> {{ 7 * 7 }} Bcc: other@example.com" in message["Subject"]


@pytest.mark.integration
def test_a_firing_after_one_that_was_withdrawn_is_told(lab, hook):
    lab.run()
    lab.write("rows.csv", sheet(("2026-01-10", 10, 1), HIGH[1]))
    lab.run()
    lab.write("rows.csv", sheet(("2026-01-10", 10, 1), HIGH[1], ("2026-03-09", 10, 400)))
    lab.at("2026-04-10")
    lab.run()
    assert hook.titles[1:] == [
        "[lab] The verdict changed: 2026-02 from fired to not-fired",
        "[lab] 2026-01 had closed, and its figures have moved",
        "[lab] The purchase trigger fired in 2026-03",
    ]


@pytest.mark.integration
def test_a_second_streak_is_told_though_its_months_overlap_the_first(lab):
    lab.at("2026-03-01")
    lab.ok("trigger commit --months 3 --rented-spend 300 --device-hours 50 --reason both")
    amounts = {3: (1, 300), 4: (1, 300), 5: (50, 300), 6: (50, 1), 7: (50, 1)}
    lab.write("rows.csv", sheet(*((f"2026-0{m}-01", *both) for m, both in amounts.items())))
    for day in ("2026-07-10", "2026-08-10"):
        lab.at(day)
        lab.run()
    assert lab.query("select alert_key from alerts where kind = 'purchase-trigger'") == [
        ("purchase-trigger:2026-05",),
        ("purchase-trigger:2026-07",),
    ]


def test_two_people_at_one_server_are_two_targets_whatever_their_passwords():
    users = ("lead:old", "lead:new", "finance:old")
    old, new, other = (Target(f"mailto://{user}@lab.example").id for user in users)
    assert old == new != other


@pytest.mark.integration
def test_revising_a_serving_commitment_is_no_new_firing(lab):
    lab.ok("trigger commit --months 2 --device-hours 500 --reason serving")
    contract, raised = lab.write("contract.txt", "synthetic"), []
    for revisions in ([730], [800], [0, 730]):
        for hours in revisions:
            lab.ok("trigger", "serving", "--hours-per-month", hours, "--evidence", contract)
        raised.append(sum("serving" in key for key in lab.run("--json").json["alerts"]))
    assert raised == [1, 0, 1]


def test_a_long_message_is_split_to_the_services_limit(hook):
    # Rocket.Chat takes 1,000 characters; Apprise waits a second between pieces.
    address = hook.url.replace("json://", "rocket://hook/token@").rpartition("/")[0]
    assert Target(address).send("title", "word " * 300).problem is None
    texts = [message["text"] for message in hook.messages]
    assert max(map(len, texts)) <= 1000 and "".join(texts).count("word") == 300


@pytest.mark.integration
def test_a_refused_message_blocks_no_other_kind_and_no_later_alert(lab, hook):
    hook.refuses = ("fired", "2026-03 is incomplete")
    for day in ("2026-04-10", "2026-05-10"):
        lab.at(day)
        assert "wait for a later run" in lab.run().err
    assert hook.titles == ["[lab] 2026-04 is incomplete"]


@pytest.mark.integration
def test_a_dead_recipient_brings_the_live_one_no_repeats(lab):
    with MailServer() as mail:
        mail.gone = {"left@example.com"}
        configure(lab, "typed", extra=f"alerts: {{targets: ['{mail.url},left@example.com']}}")
        assert "some of its recipients" in lab.run().err
        lab.run()
        mail.gone = set()
        lab.run(), lab.run()
    assert [message["To"] for message in mail.messages] == ["lead@example.com", "left@example.com"]
    assert lab.query("select is_delivered from alerts") == [(True,)]


@pytest.mark.integration
def test_a_variable_may_hold_several_addresses_and_each_is_told_once(lab, hook, monkeypatch):
    with Webhook() as other:
        monkeypatch.setenv("HOOK", f"{other.url}, {hook.url}")
        other.is_down = True
        assert "address 1 of 2" in lab.run().err
        other.is_down = False
        lab.run(), lab.run()
    assert (len(hook.messages), len(other.messages)) == (1, 1)


@pytest.mark.integration
def test_a_firing_that_changes_a_verdict_is_one_message(lab, hook):
    lab.write("rows.csv", sheet(HIGH[0], ("2026-02-10", 10, 1)))
    lab.run()
    lab.ok(log_line("2026-02-11", 1, 400))
    lab.run()
    [message] = [message for message in hook.messages if "fired" in message["title"]]
    assert message["title"] == "[lab] The purchase trigger fired in 2026-02"
    assert "from not-fired to fired" in message["message"]


def test_a_firing_that_licenses_nothing_says_so(lab, hook):
    lab.at("2026-06-10")
    lab.run("--through 2026-02")
    assert "licenses no purchase" in hook.messages[0]["message"]
    assert "sizing pass" not in hook.messages[0]["message"]


@pytest.mark.parametrize(
    "text",
    ["alerts: {%s: x}", "alerts: {owners: {%s}}", "alerts:\n  targets:\n    - %s:", "%s: x"],
)
def test_an_address_typed_as_a_key_is_refused_and_not_shown(lab, hook, text):
    configure(lab, "typed", extra=text % hook.url)
    said = lab.run(status=1).text
    assert "where a key belongs" in said and "s3cr3t" not in said
