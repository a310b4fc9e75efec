from ledger_pipeline_tests.inputs import configure


def test_the_demo_tells_its_story_even_in_a_month_s_first_hour(lab):
    lab.at("2027-03-01T00:30")
    shown = lab.ok("demo", lab.folder)
    assert "Verdict: fired." in shown.out
    assert shown.out.rstrip().endswith("ledger.xlsx")
    assert "synthetic" in shown.out
    months = lab.query("select state, is_idle, running_count from monthly_rollup order by month")
    assert [number for number, month in enumerate(months) if month[0] == "incomplete"] == [1]
    assert [number for number, month in enumerate(months) if month[1]] == [4]
    assert [month[2] for month in months] == [0] * 6 + [1] + [0] * 6 + [1, 2, 3, 3, 3]
    restated = "select distinct source, strftime(usage_date, '%Y-%m') from ledger_entries where reverses is not null"
    assert ("aws", "2026-05") in lab.query(restated)
    assert lab.query("select decision_id, status from decisions order by 1") == [
        ("CDR-0001", "superseded"),
        ("CDR-0002", "accepted"),
    ]
    assert lab.query("select distinct device_model from hourly_demand") == [("A100 40GB",)]
    lab.ok("plan --on-demand-rate 2.75 --committed-rate 1.8")
    lab.ok("verify")


def test_the_demo_never_replaces_a_real_ledger(lab):
    configure(lab)
    assert "not empty" in lab.ok("demo", lab.folder, "--replace", status=1).err
    assert lab.ledger.settings.fleet == "lab"
