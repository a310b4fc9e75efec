"""Finding each provider's devices in FOCUS."""

import io
import tarfile

import pytest

from ledger_pipeline_tests.sources.bills.synthetic import as_csv, as_gzip, focus

EC2 = {"ServiceName": "Amazon Elastic Compute Cloud"}
A100 = "Virtual Machines NCadsA100v4 Series - NC48ads A100 v4 - US East"
UNUSED = {"CommitmentDiscountStatus": "Unused", "ConsumedUnit": "", "PricingUnit": "Hours"}


def aws(words, quantity, cost, **more):
    return focus("AWS", words, quantity, cost, **(EC2 | more))


def test_each_providers_lines_have_one_role(bills):
    details = {"x_SkuDetails": {"ServiceType": "Standard_ND96asr_v4"}}
    in_blocks = UNUSED | {
        "PricingQuantity": 0.5,
        "PricingUnit": "10 Hours",
        "x_PricingBlockSize": 10,
    }
    cases = [
        (aws("$5 per On Demand Linux g5.12xlarge Instance Hour", 2, 10), ("A10G", 8, 0, 10)),
        (aws("p3.8xlarge Linux/UNIX Spot Instance-hour in Ohio", 1, 4), ("V100", 4, 0, 4)),
        (aws("any", 1, 98, SkuMeter="USW2-BoxUsage:p5.48xlarge"), ("H100", 8, 0, 98)),
        (aws("any", 1, 1, x_UsageType="USE1-Host:ml.g5.xlarge"), ("A10G", 1, 0, 1)),
        (
            aws("$5 per Unused Reservation Linux g5.12xlarge Instance Hour", 3, 15),
            ("A10G", 0, 12, 15),
        ),
        (aws("g5.12xlarge reserved fee", "", 9, PricingQuantity=2, **UNUSED), ("A10G", 0, 8, 9)),
        (aws("$0.27 per hour for EMR p3.2xlarge", 4, 1, ServiceName="EMR"), ("V100", 0, 0, 1)),
        (aws("$0.00 per Reservation Linux g5.12xlarge Instance Hour", 24, 0), None),
        (aws("Tax on g5.12xlarge", 1, 3, ChargeCategory="Tax"), None),
        (aws("$0.1 per On Demand Linux m5.large Instance Hour", 1, 1, SkuId="XGPU7"), None),
        (focus("Microsoft", A100, 3, 21, ChargeCategory="usage"), ("A100 80GB", 6, 0, 21)),
        (
            focus("Microsoft", "any", 1, 27, x_SkuMeterCategory="Virtual Machines", **details),
            ("A100 40GB", 8, 0, 27),
        ),
        (focus("Microsoft", A100, "", 30, **in_blocks), ("A100 80GB", 0, 10, 30)),
        (focus("Microsoft", "Data Out", 9, 1, x_SkuMeterCategory="Bandwidth", **details), None),
        (
            focus(
                "Google Cloud", "Nvidia L4 GPU running in Americas", 7200, 1, ConsumedUnit="seconds"
            ),
            ("L4", 2, 0, 1),
        ),
        (focus("Google Cloud", "G2 Instance Core running in Americas", 8, 2), (None, 0, 0, 2)),
        (
            focus("Google Cloud", "Commitment v1: Nvidia L4 GPU running in Iowa for 1 Year", 24, 9),
            ("L4", 0, 0, 9),
        ),
        (focus("Google Cloud", "N2 Instance Core running in Americas", 8, 2), None),
        (
            focus(
                "Oracle",
                "Compute - GPU - A100 - v2",
                8,
                32,
                ConsumedUnit="GPU Per Hour",
                EffectiveCost=0,
            ),
            ("A100 80GB", 8, 0, 32),
        ),
        (focus("Oracle", "Compute - NVIDIA AI Enterprise - H100", 8, 20), (None, 0, 0, 20)),
        (
            aws("any", "", -4, SkuMeter="BoxUsage:g5.xlarge", ChargeClass="Correction"),
            ("A10G", 0, 0, -4),
        ),
        (
            aws("any", "", 9, SkuMeter="HeavyUsage:g5.xlarge", PricingQuantity=2, **UNUSED),
            ("A10G", 0, 2, 9),
        ),
        (aws("ON DEMAND LINUX G5.XLARGE", 3, 3, ProviderName=" AWS "), ("A10G", 3, 0, 3)),
        (aws("Tax on g5.12xlarge", 1, 3, ChargeCategory="Tax "), None),
        (focus("Microsoft", "any", 1, 3, SkuMeter=" NC6s v3"), ("V100", 1, 0, 3)),
        (focus("Microsoft", "NC6s v3", 2, 6, ServiceName="Virtual Machines"), ("V100", 2, 0, 6)),
        (
            focus("Microsoft", "any", 1, 27, ServiceName="Azure Machine Learning", **details),
            ("A100 40GB", 8, 0, 27),
        ),
        (
            focus("Microsoft", "GPU Surcharge", 8, 0, ServiceName="Machine Learning", **details),
            None,
        ),
    ]
    dated = [
        line
        | {
            "ChargePeriodStart": f"2026-03-{n:02}T00:00Z",
            "ChargePeriodEnd": f"2026-03-{n:02}T01:00Z",
        }
        for n, (line, _) in enumerate(cases, 1)
    ]
    bills.read("focus", dated)
    found = bills.lab.query(
        "select day(usage_date), device_model, device_hours, coalesce(idle_hours, 0), spend "
        "from ledger_rows order by 1"
    )
    assert found == [(n, *row) for n, (_, row) in enumerate(cases, 1) if row]
    assert "unknown" not in bills.month()[1]


@pytest.mark.integration
def test_a_capacity_block_with_no_effective_cost_is_not_free(bills):
    purchase = {"ChargeCategory": "Purchase", "EffectiveCost": 0}
    lines = [
        aws("any", 1, 900, SkuMeter="CapacityBlockFee:p5.48xlarge", **purchase),
        aws("any", 24, 0, SkuMeter="BoxUsage:p5.48xlarge"),
    ]
    assert (
        "prepaid lump CapacityBlockFee:p5.48xlarge (900.00 USD)" in bills.read("focus", lines).text
    )


@pytest.mark.integration
def test_another_vendor_is_counted_once_declared(bills):
    lines = [
        focus("Nebius", "NVIDIA H100 NVLink. GPU", 10, 30, ConsumedUnit="GPU hour"),
        focus("Smallcloud", "Rocket box, large", 2, 12, "2026-03-31"),
    ]
    bills.read("focus", lines)
    assert bills.total() == (None, 30)
    assert "NVIDIA H100 NVLink. GPU (30.00 USD)" in bills.month()[1]
    declared = """accelerators:
      - {instance_type: H100 NVLink, model: H100, count: 1}
      - {instance_type: "Rocket box, large", model: R1, count: 4}"""
    bills.configure("focus", more=declared)
    bills.lab.run()
    assert bills.figures("device_model") == {"H100": (10, 30), "R1": (8, 12)}
    assert bills.month()[0] == "closed"


@pytest.mark.integration
def test_a_bill_without_costs_needs_a_rate(bills):
    line = focus("CoreWeave", "", 16, "", SkuId="gd-8xh100", ConsumedUnit="GPU-Hours")
    del line["ChargeDescription"], line["BilledCost"], line["EffectiveCost"]
    declared = "accelerators: [{instance_type: gd-8xh100, model: H100, count: 1}]"
    assert "rate" in bills.read("focus", [line], more=declared, status=1).text
    bills.read("focus", [line], "rate: 2.5", declared)
    assert bills.total() == (16, 40)


def test_oci_increments_accumulate_and_outlive_their_files(bills, reader):
    def increment(quantity, start):
        return as_gzip([focus("Oracle", "Compute - GPU - H100", quantity, quantity * 10, start)])

    bills.configure("focus")
    bills.put({"FOCUS Reports/03/02/0001.csv.gz": increment(8, "2026-03-02")})
    reader.collect()
    bills.remove("FOCUS Reports")
    correction = increment(-1, "2026-03-02")
    bills.put({"FOCUS Reports/03/09/0002.csv.gz": correction, "copy.csv.gz": correction})
    assert reader.collect() == {"2026-03": (7, 70)}
    bills.remove("FOCUS Reports")
    assert reader.collect() == {"2026-03": (7, 70)}
    for hours, day, total in [(1, "10", 8), (2, "11", 10), (2, "11", 10)]:
        bills.put({"latest.csv.gz": increment(hours, f"2026-03-{day}")})
        assert reader.collect() == {"2026-03": (total, total * 10)}


@pytest.mark.integration
def test_a_tar_archive_is_read_and_an_invoice_id_proves_nothing(bills):
    content, archive = as_csv([focus("Microsoft", A100, 3, 21, InvoiceId="7")]), io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        member = tarfile.TarInfo("export/march.csv")
        member.size = len(content)
        tar.addfile(member, io.BytesIO(content))
    bills.read("focus", archive.getvalue())
    assert bills.total() == (6, 21)
    assert bills.month()[0] == "incomplete"
