import pytest
from pytest import approx

ONE_CARD = (
    "breakeven --price 2000 --salvage 400 --life-years 3 --rental-rate 0.50 --power-kw 0.35 "
    "--electricity-price 0.15"
)


def test_six_inputs_give_the_threshold(cli):
    found = cli(f"{ONE_CARD} --json").json
    weekly = 1600 / (3 * 52 * (0.50 - 0.35 * 0.15))
    assert found["hours_per_week"] == approx(weekly)
    assert found["hours_per_month"] == approx(weekly * 52 / 12)
    assert found["rented_spend_per_month"] == approx(weekly * 52 / 12 * 0.50)
    text = cli(ONE_CARD).out
    assert "22.9 device-hours a week" in text
    assert "trigger commit --months 3 --rented-spend 49.66 --device-hours 99.32" in text
    assert "Actual prices vary" in text


def test_price_and_power_are_for_the_whole_purchase(cli):
    eight = "--devices 8 --price 16000 --salvage 3200 --power-kw 2.8"
    assert cli(f"{ONE_CARD} {eight} --json").json["hours_per_week"] == approx(8 * 22.9193525)


def test_every_optional_cost_counts(cli):
    extras = (
        "--idle-power-kw 0.05 --pue 1.5 --hosting-per-month 10 --support-per-month 5 "
        "--staff-per-month 20 --cost-of-capital 0.10 --json"
    )
    found = cli(f"{ONE_CARD} {extras}").json
    yearly = (2000 - 400 / 1.1**3) / sum(1.1**-year for year in (1, 2, 3))
    fixed = yearly / 12 + 35 + 0.05 * 1.5 * 0.15 * 728
    assert found["hours_per_month"] == approx(fixed / (0.50 - 0.30 * 1.5 * 0.15))
    assert "staff" not in found["caveat"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--rental-rate 0.05", "electricity alone"),
        ("--rental-rate 0.0525", "electricity alone"),
        ("--price 20000", "can give only 168"),
    ],
)
def test_owning_may_never_pay(cli, flags, cause):
    text = cli(f"{ONE_CARD} {flags}").out
    assert "never pays" in text and cause in text and "trigger commit" not in text
    found = cli(f"{ONE_CARD} {flags} --json").json
    assert (found["owning_pays"], found["hours_per_week"]) == (False, None)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--price -1", "negative"),
        ("--price 0", "--price 0 is impossible"),
        ("--price nan", "not a usable number"),
        ("--salvage 2001", "salvage (2001) is above the price"),
        ("--life-years 0", "above 0"),
        ("--rental-rate 0", "above 0"),
        ("--devices 0", "--devices 0 is impossible"),
        ("--pue 0.9", "--pue 0.9 is impossible"),
        ("--cost-of-capital 8", "write 8% as 0.08"),
        ("--idle-power-kw 1", "above the working power"),
    ],
)
def test_impossible_inputs_are_named(cli, flags, cause):
    assert cause in cli(f"{ONE_CARD} {flags}", status=2).err


def test_missing_inputs_are_listed_together(cli):
    error = cli("breakeven --price 2000 --rental-rate 1", status=2).err
    assert "--life-years, --power-kw, --electricity-price" in error


@pytest.mark.parametrize(
    ("nodes", "flag"), [("[]", "--device-hours"), ("[{class: node, devices: 8}]", "--rented-hours")]
)
def test_the_printed_trigger_line_runs(lab, nodes, flag):
    lab.settings(f"{{fleet: lab, start: 2026-01, nodes: {nodes}}}")
    line = lab.ok(f"{ONE_CARD} --months 4 --json").json["trigger_command"]
    assert f"--months 4 --rented-spend 49.66 {flag} 99.32" in line
    lab.ok(line.removeprefix("compute-ledger "))
    assert lab.query("select verdict from trigger_status") == [("not-fired",)]
