"""Which files make up a bill, and when a new one may replace it."""

import pytest

from ledger_pipeline.core.errors import LedgerError, SourceMissing
from ledger_pipeline.sources.bills import cache
from ledger_pipeline_tests.sources.bills.synthetic import (
    as_csv,
    as_gzip,
    as_parquet,
    cur,
    export_delivery,
    legacy_delivery,
    snake_case,
)

MARCH = "cur/lab/20260301-20260401"


def hours(count, start="2026-03-02", **more):
    return cur("BoxUsage:g5.xlarge", count, count * 2, start, **more)


def march(count):
    return {"2026-03": (count, count * 2)}


@pytest.mark.parametrize("delivery", [legacy_delivery, export_delivery])
def test_only_the_current_manifests_files_are_read_and_it_may_shrink(bills, reader, delivery):
    bills.put(delivery("2026-03", "zzz", [hours(5)], [hours(5)], [hours(1)]))
    assert reader.collect() == march(11)
    bills.put(delivery("2026-03", "aaa", [hours(7)]))
    assert reader.collect() == march(7)


@pytest.mark.parametrize("dropped", ["cur/", "cur/lab/"])
@pytest.mark.parametrize("delivery", [legacy_delivery, export_delivery])
def test_a_copy_may_start_at_any_folder_of_the_bucket(bills, reader, delivery, dropped):
    objects = delivery("2026-03", "old", [hours(1)]) | delivery("2026-03", "new", [hours(2)])
    bills.put({key.removeprefix(dropped): content for key, content in objects.items()})
    assert reader.collect() == march(2)


def test_legacy_parquet_and_what_aws_leaves_beside_it(bills, reader):
    key = "cur/lab/lab/year=2026/month=3/lab-00001.snappy.parquet"
    manifest = f'{{"reportKeys": ["{key}"]}}'.encode()
    bills.put(
        {
            key: as_parquet(snake_case([hours(3)])),
            key.replace("00001", "00002"): as_parquet(snake_case([hours(50)])),
            f"{MARCH}/lab-Manifest.json": manifest,
            "cur/lab/lab/year=2026/month=3/lab-Manifest.json": manifest,
            f"{MARCH}/lab-create-table.sql": b"create table",
            "cur/lab/cost_and_usage_data_status/cost_and_usage_data_status.parquet": b"PAR1",
            "aws-programmatic-access-test-object": b"test",
        }
    )
    assert reader.collect() == march(3)


def test_a_missing_part_fails_and_an_old_version_never_stands_in(bills, reader):
    bills.put(legacy_delivery("2026-03", "old", [hours(1)], [hours(1)]))
    bills.put(legacy_delivery("2026-03", "new", [hours(2)], [hours(2)]))
    bills.remove(f"{MARCH}/new/lab-2.csv.gz")
    with pytest.raises(LedgerError, match=r"new/lab-2\.csv\.gz, which is not there"):
        reader.collect()
    bills.remove(f"{MARCH}/lab-Manifest.json")
    with pytest.raises(SourceMissing, match="no current delivery"):
        reader.collect()
    bills.put(legacy_delivery("2026-04", "april", [hours(1, "2026-04-02")]))
    assert reader.collect() == {"2026-04": (1, 2)}
    assert "2026-03 have no current manifest" in reader.warnings[0]
    assert reader.collect("2026-08") == {"2026-04": (1, 2)}


def test_a_cut_manifest_is_named(bills, reader):
    bills.put(
        legacy_delivery("2026-03", "one", [hours(1)]) | {f"{MARCH}/lab-Manifest.json": b'{"a'}
    )
    with pytest.raises(LedgerError, match=r"lab-Manifest\.json, line 1"):
        reader.collect()


def test_a_delivery_replaced_while_it_is_read_is_read_again(bills, reader, monkeypatch):
    bills.put(legacy_delivery("2026-03", "old", [hours(1)]))
    scan, scanned = cache.scan, []

    def scan_then_deliver(db, file, wanted, target):
        scan(db, file, wanted, target)
        scanned.append(file.path.parent.name)
        if len(scanned) == 1:
            bills.put(legacy_delivery("2026-03", "new", [hours(9)]))

    monkeypatch.setattr(cache, "scan", scan_then_deliver)
    assert reader.collect() == march(9)
    bills.put(legacy_delivery("2026-04", "april", [hours(1, "2026-04-02")]))
    reader.collect()
    assert scanned == ["old", "new", "april"]


def test_two_reports_of_one_bill_are_not_added(bills, reader):
    bills.put(
        legacy_delivery("2026-03", "a", [hours(1, hours=1), hours(1, "2026-03-02T01", hours=1)])
    )
    bills.put(legacy_delivery("2026-03", "b", [hours(2)], name="daily"))
    with pytest.raises(LedgerError, match="count it twice"):
        reader.collect()


def test_equal_rows_are_added_and_equal_files_are_not(bills, reader):
    lines = [hours(4), hours(4)]
    bills.put({"bill.csv": lines, "bill (1).csv": lines, "bill.csv.gz": as_gzip(lines)})
    assert reader.collect() == march(8)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("bill.csv", "bill (1).csv"),
        ("bill-2026-03-01.csv", "bill-2026-03-02.csv"),
        ("bill-15.csv", "bill-31.csv"),
        ("old/bill-1.csv", "new/bill-1.csv"),
    ],
)
def test_an_old_and_a_new_download_are_refused(bills, reader, first, second):
    bills.put({first: [hours(4)], second: [hours(5), hours(1, "2026-03-20")]})
    with pytest.raises(LedgerError, match="two downloads") as refusal:
        reader.collect()
    assert first in str(refusal.value)
    assert second in str(refusal.value)


@pytest.mark.parametrize(
    "files",
    [
        {"lab-00001.csv": [hours(4)], "lab-00002.csv": [hours(5)]},
        {"early.csv": [hours(4, hours=1)], "late.csv": [hours(5, "2026-03-02T01", hours=1)]},
        {"a.csv": [hours(4)], "b.csv": [hours(5, lineItem__UsageAccountId="2")]},
        {
            "a.csv": [hours(4, lineItem__ResourceId="a")],
            "b.csv": [hours(5, lineItem__ResourceId="b")],
        },
    ],
)
def test_parts_without_a_manifest_are_added(bills, reader, files):
    bills.put(files)
    assert reader.collect() == march(9)


def test_numbered_parts_must_be_whole_and_of_one_delivery(bills, reader):
    bills.put({"lab-00001.csv": [hours(4)], "lab-00003.csv": [hours(5, bill__InvoiceId="")]})
    with pytest.raises(LedgerError, match="part 2 is not there"):
        reader.collect()
    bills.put({"lab-00002.csv": [hours(1, "2026-03-09")]})
    with pytest.raises(LedgerError, match="only one is invoiced"):
        reader.collect()


def test_fewer_lines_without_a_manifest_are_held_until_restated(bills, reader):
    bills.put({"bill.csv": [hours(4), hours(5)]})
    reader.collect()
    bills.put({"bill.csv": [hours(4)]})
    with pytest.raises(LedgerError, match="restate 2026-03 --source cloud --reason R"):
        reader.collect()
    assert reader.collect("2026-03", is_restating=True) == march(4)


def test_a_new_name_may_restate_but_another_week_may_not(bills, reader):
    bills.put({"first.csv": [hours(4)]})
    reader.collect()
    bills.remove("first.csv")
    bills.put({"second.csv": [hours(3), hours(1, "2026-03-03")]})
    assert reader.collect() == march(4)
    bills.remove("second.csv")
    bills.put({"third.csv": [hours(1, f"2026-03-{day}") for day in (10, 11, 12)]})
    with pytest.raises(LedgerError, match="without one of its files"):
        reader.collect()


def test_a_cut_inside_the_last_field_is_held(bills, reader):
    whole = as_csv([hours(4, kind="DiscountedUsage", reservation__EffectiveCost=120)])
    bills.put({"bill.csv": whole})
    reader.collect()
    bills.put({"bill.csv": whole[:-2]})
    with pytest.raises(LedgerError, match="as if it were cut"):
        reader.collect()
    bills.put({"bill.csv": whole[:-1]})
    assert reader.collect() == {"2026-03": (4, 120)}


def test_what_has_vanished_stands_and_is_named(bills, reader):
    bills.put({"march.csv": [hours(4)], "april.csv": [hours(1, "2026-04-02")]})
    both = reader.collect()
    bills.remove("march.csv")
    assert reader.collect() == both
    assert "2026-03 is no longer" in reader.warnings[0]
    bills.put({"april.csv": as_csv([hours(1)]).splitlines(keepends=True)[0]})
    with pytest.raises(SourceMissing, match="not delivered"):
        reader.collect()


def test_late_usage_is_found_on_the_next_bill_whatever_the_order(bills, reader):
    late = hours(2, "2026-03-31", bill__BillingPeriodStartDate="2026-04-01T00:00:00Z")
    bills.put(legacy_delivery("2026-03", "a", [hours(4)]))
    bills.put(legacy_delivery("2026-04", "b", [late, hours(10, "2026-04-02")]))
    assert reader.collect("2026-03") == march(4) | {"2026-04": (2, 4)}
    assert reader.collect("2026-04") == march(4) | {"2026-04": (12, 24)}
    assert reader.collect("2026-03") == march(4) | {"2026-04": (12, 24)}
