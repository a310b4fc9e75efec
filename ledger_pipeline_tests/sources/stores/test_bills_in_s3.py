"""Whole runs on synthetic bills in a bucket, through the real boto3."""

import gzip

import pytest

from ledger_pipeline_tests.sources.gcp.exports import jsonl, line
from ledger_pipeline_tests.sources.gcp.ledgers import by, totals
from ledger_pipeline_tests.sources.stores.deliveries import cur, cur_folder
from ledger_pipeline_tests.sources.stores.moto_bucket import ACCESS_KEY, SECRET_KEY

pytestmark = pytest.mark.integration
MARCH = cur_folder("2026-03")


def start(lab, s3, more=""):
    lab.at("2026-05-20")
    lab.settings(f"""
        fleet: synthetic
        start: 2026-03
        sources:
          aws: {{kind: aws-cur, path: s3://bills/cur/lab, endpoint: "{s3.url}"}}
          {more}
    """)


def parts_fetched(s3):
    fetched, s3.downloads = [key for key in s3.downloads if key.endswith(".gz")], []
    return sorted(fetched)


def test_only_the_current_assembly_is_fetched_and_only_when_it_changes(lab, s3):
    s3.put({f"{MARCH}/0-stale-{n}/lab-1.csv.gz": "never read" for n in range(1001)})
    s3.put(cur("2026-03", "z-older", [999]) | cur("2026-03", "m", [50, 60]))
    s3.put(cur("2026-04", "a", [70]))
    start(lab, s3)
    lab.run()
    assert (totals(lab), totals(lab, "2026-04")) == ((16, 110), (8, 70))
    assert len(parts_fetched(s3)) == 3
    record = lab.record()
    lab.run()
    assert (parts_fetched(s3), lab.record()) == ([], record)
    s3.put(cur("2026-03", "b", [45]))
    lab.run()
    assert parts_fetched(s3) == [f"{MARCH}/b/lab-1.csv.gz"]
    assert (totals(lab), totals(lab, "2026-04")) == ((8, 45), (8, 70))


def test_a_delivery_replaced_mid_download_is_never_mixed_with_the_next(lab, s3):
    s3.put(cur("2026-03", "same", [1, 2]))
    s3.before[f"{MARCH}/same/lab-2.csv.gz"] = lambda: s3.put(cur("2026-03", "same", [10, 20]))
    start(lab, s3)
    lab.run()
    assert totals(lab) == (16, 30)
    s3.put(cur("2026-03", "next", [3, 4]))
    s3.before[f"{MARCH}/next/lab-2.csv.gz"] = lambda: s3.put(cur("2026-03", "last", [100]))
    lab.run()
    assert totals(lab) == (8, 100)


def test_a_cut_corrupt_or_vanished_delivery_changes_no_figure_and_is_named(lab, s3):
    s3.put(cur("2026-03", "a", [50]))
    s3.cuts[f"{MARCH}/a/lab-1.csv.gz"] = 1
    start(lab, s3)
    lab.run()
    delivery, part = cur("2026-03", "b", [1, 2]), f"{MARCH}/b/lab-2.csv.gz"
    s3.put(delivery)
    spoilers = [
        lambda: s3.cuts.update({part: 4}),
        lambda: s3.put({part: delivery[part][:-12]}),
        lambda: s3.backend.delete_object("bills", part),
    ]
    for spoil in spoilers:
        spoil()
        assert part in lab.run(status=1).text
        assert totals(lab) == (8, 50)


def test_a_denied_source_stops_no_other_and_leaks_no_credential(lab, s3):
    s3.put(cur("2026-03", "a", [50]))
    s3.put({"gcp/export.json.gz": gzip.compress(jsonl([line("2026-03-02T00:00")]).encode())})
    s3.refusals[f"{MARCH}/a/lab-1.csv.gz"] = 403, "AccessDenied"
    start(lab, s3, f'gcp: {{kind: gcp-billing, path: s3://bills/gcp, endpoint: "{s3.url}"}}')
    run, doctor = lab.run(status=1), lab.ok("doctor", status=1)
    assert by(lab, "source") == {"gcp": (1, 3)}
    assert "s3:GetObject" in run.text and "s3:GetObject" in doctor.text
    assert "s3://bills/gcp/export.json.gz has 1 line" in doctor.text
    kept = b"".join(path.read_bytes() for path in lab.folder.rglob("*") if path.is_file())
    for secret in (ACCESS_KEY, SECRET_KEY):
        assert secret not in run.text + doctor.text and secret.encode() not in kept
