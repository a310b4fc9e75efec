"""`init --from` on synthetic exports."""

import gzip

import pytest

from ledger_pipeline.sources.local import find_files
from ledger_pipeline_tests.lab import SHEET_HEADER
from ledger_pipeline_tests.sources.bills import synthetic as bills
from ledger_pipeline_tests.sources.gcp import exports as gcp
from ledger_pipeline_tests.sources.schedulers import logs
from ledger_pipeline_tests.sources.telemetry import traces

P4D = "BoxUsage:p4d.24xlarge"


def slurm(month="2026-03", number=1):
    return logs.sacct(logs.job(number, f"{month}-10T08:00", 5, "gres/gpu=2"))


def pbs():
    start = logs.epoch("2026-03-11T08:00")
    values = f"account=chem queue=gpu qtime={start} start={start} end={start + 3 * 3600} "
    return logs.pbs("E", "7.head", start + 3 * 3600, values + "Resource_List.ngpus=4 Exit_status=0")


def sheet(spend="$18"):
    return (
        f'{SHEET_HEADER}2026-02-14,pilot,"rented, single-GPU node",eval,6 (device-busy),{spend},\n'
    )


def write_all(lab, files, under="exports/"):
    lab.at("2026-06-10")
    for name, content in files.items():
        lab.write(under + name, content)


def init(lab, *paths, status=0):
    named = [lab.folder / path for path in paths or ["exports"]]
    return lab.ok("init", lab.folder, "--from", *named, status=status)


def paths_of(lab):
    return {name: source.path for name, source in lab.ledger.settings.sources.items()}


@pytest.mark.integration
def test_a_folder_of_every_kind_gives_the_right_totals_with_only_a_time_zone_set(lab):
    oracle = bills.focus("Oracle", "Compute - GPU - A100 - v2", 16, 64, ConsumedUnit="GPU Per Hour")
    write_all(
        lab,
        {
            # A superseded version lies beside the current one.
            **bills.legacy_delivery("2026-03", "v1", [bills.cur(P4D, 1, 30)]),
            **bills.legacy_delivery(
                "2026-03", "v2", [bills.cur(P4D, 2, 60)], [bills.cur(P4D, 1, 30, "2026-03-09")]
            ),
            "a.csv": bills.as_csv([bills.azure("NC24ads_A100_v4", 10, 37)]),
            "b.csv": bills.as_csv([oracle]),
            "c.csv": sheet(),
            "d.csv": traces.HEADER + "".join(traces.log_lines("2026-03-02T10:00", 120, 50)),
            "e.json": gcp.jsonl([gcp.line("2026-03-04T10:00", hours=8, cost=24)]),
            "f.txt": slurm(),
            "20260311": pbs(),
            "notes.txt": "Ask about the hours.\n",
            "staff.csv": "name,hours\nsomeone,3\n",
            "logo.png": b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
            "empty.csv": "",
        },
    )
    out = init(lab).out
    assert all(name in out for name in ("notes.txt", "staff.csv", "logo.png", "empty.csv"))
    assert all(key in out for key in ("slurm.timezone", "nvidia-smi.observes", "pbs.billed_by"))
    lab.settings(lab.ledger.settings_file.read_text().replace("# timezone:", "timezone:"))
    assert (lab.ledger.settings.start, lab.ledger.settings.currency) == ("2026-02", "USD")
    lab.run()
    totals = lab.query("""select source, round(sum(device_hours), 1), sum(spend)
        from ledger_rows group by all order by all""")
    assert totals == [
        ("aws", 24, 90),
        ("azure", 10, 37),
        ("focus", 16, 64),
        ("gcp", 8, 24),
        ("nvidia-smi", 1, 0),
        ("pbs", 12, 0),
        ("sheet", 6, 18),
        ("slurm", 10, 0),
    ]


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("sacct-2026-03.txt", "sacct-2026-04.txt"),
        ("jobs_March.txt", "jobs_April.txt"),
        ("2026-03 [gpu] ${x}.txt", "2027-01 [gpu] ${x}.txt"),
        ("sacct.txt", "sacct-new.txt"),
        ("slurm/anything", "slurm/deeper/else.log"),
        ("2026-03/sacct.txt", "2026-04/sacct.txt"),
    ],
)
def test_a_path_takes_in_later_files_of_its_kind_and_no_others(lab, first, later):
    write_all(lab, {first: slurm(), "sheet.txt": sheet(), "2026-03/rented.txt": sheet()})
    init(lab)
    write_all(lab, {later: slurm("2026-04"), "2026-04/rented.txt": sheet(), "README.txt": "x"})
    found = find_files(lab.ledger, paths_of(lab)["slurm"])
    assert set(found) == {lab.folder / "exports" / name for name in (first, later)}
    assert lab.ledger.settings.sources["slurm"].is_local


def test_kinds_whose_names_are_alike_are_named_one_by_one(lab):
    write_all(lab, {"export-1.txt": slurm(), "export-2.txt": sheet(), "export-3.txt": slurm()})
    init(lab)
    assert paths_of(lab) == {
        "sheet": ["exports/export-2.txt"],
        "slurm": ["exports/export-1.txt", "exports/export-3.txt"],
    }


def test_files_that_were_not_named_are_not_taken_in(lab):
    write_all(lab, {f"sacct-{n}.txt": slurm(number=n) for n in range(4)}, under="")
    one, two, three = (lab.folder / f"sacct-{n}.txt" for n in range(3))
    found = lab.ok("init", lab.folder, "--from", one, two, "--json", f"--from={three}").json
    assert found["sources"]["slurm"]["path"] == [one.name, two.name, three.name]
    assert list(found["to_check"]) == ["sources.slurm.timezone"]


@pytest.mark.integration
@pytest.mark.parametrize("named", ["cur/lab", "cur/lab/metadata/BILLING_PERIOD=2026-03"])
def test_an_export_is_kept_whole_and_its_next_month_is_found(lab, named):
    def delivery(month):
        lines = bills.snake_case([bills.cur(P4D, 1, 30, f"{month}-02")])
        return bills.export_delivery(month, "v1", lines)

    write_all(lab, delivery("2026-03"), under="")
    init(lab, named)
    assert paths_of(lab) == {"aws": ["cur/lab"]}
    write_all(lab, delivery("2026-04"), under="")
    lab.run()
    assert lab.query("select sum(spend) from ledger_rows") == [(60,)]


def test_a_delivery_that_lacks_a_part_is_not_taken_for_whole(lab):
    parts = [bills.azure("NC24ads_A100_v4", 1, 4)], [bills.azure("NC24ads_A100_v4", 2, 8)]
    files = bills.azure_run("run1", *parts)
    write_all(lab, {name: content for name, content in files.items() if "0002" not in name})
    init(lab)
    assert "incomplete" in lab.run(status=1).err


def test_the_currency_comes_from_the_files_and_a_second_one_needs_a_rate(lab):
    write_all(lab, {"a.csv": sheet("€5"), "b.csv": sheet("€6"), "c.csv": sheet("£7")})
    assert "rates: some amounts are in GBP" in init(lab).out
    assert lab.ledger.settings.currency == "EUR"


def test_a_start_that_was_given_wins_and_later_sources_are_pointed_out(lab):
    write_all(lab, {"jobs.txt": slurm()})
    out = lab.ok("init", lab.folder, "--from", lab.folder / "exports", "--start", "2025-11").out
    assert lab.ledger.settings.start == "2025-11" and "begin in 2026-03" in out
    assert lab.ledger.settings.sources["slurm"].since is None


def test_nothing_is_written_without_anything_to_read(lab):
    write_all(lab, {"notes.txt": "hello"})
    assert "notes.txt" in init(lab, status=1).err
    assert "no such file" in init(lab, "elsewhere", status=1).err
    assert not lab.ledger.settings_file.exists()


@pytest.mark.integration
def test_what_a_run_would_refuse_is_left_out_with_the_readers_reason(lab):
    write_all(
        lab,
        {
            "sacct-1.txt": slurm(),
            "sacct-2.txt": "JobID|JobName|State\n1|train|COMPLETED\n",
            "sacct-3.txt.gz": gzip.compress(slurm().encode())[:-20],
            "rows.csv": sheet("much"),
            "bill.csv": bills.as_csv([bills.cur(P4D, 1, "much")]),
            "notes.txt": "Ask about the hours.\n",
            "pbs/20260311": pbs().replace("03/11/2026 11:00:00", "11 March 2026 11:00"),
            "pbs/20260312": "",
        },
    )
    found = lab.ok("init", lab.folder, "--from", lab.folder / "exports", "--json").json
    reasons = {name.removeprefix("exports/"): why for name, why in found["left_out"].items()}
    assert found["unrecognised"] == list(found["left_out"])
    assert reasons.pop("sacct-3.txt.gz")
    words = {
        "sacct-2.txt": "no start times",
        "rows.csv": "line 2",
        "bill.csv": "much",
        "notes.txt": "no kind of source",
        "pbs/20260312": "empty",
    }
    assert {name: words[name] in why for name, why in reasons.items()} == dict.fromkeys(words, True)
    assert paths_of(lab) == {"pbs": ["exports/pbs"], "slurm": ["exports/sacct-1.txt"]}
    assert list(found["to_check"]) == ["sources.slurm.timezone"]
    lab.run()
    assert lab.query("select sum(device_hours) from ledger_rows") == [(12 + 10,)]


def test_files_that_are_sound_alone_but_disagree_are_pointed_out(lab):
    write_all(lab, {"a.txt": slurm(), "b.txt": slurm().replace("gpu=2", "gpu=4")})
    assert "disagree on job 1" in " ".join(init(lab).out.split())
