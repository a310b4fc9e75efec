"""Every synthetic line that looks like an accelerator's has one class, whoever bills it.

Each line has a month of its own, so that one run shows what each comes to and leaves in doubt.
"""

import json
from calendar import monthrange
from datetime import datetime

import pytest

from ledger_pipeline_tests.sources.bills.synthetic import as_csv, azure, cur, focus
from ledger_pipeline_tests.sources.gcp import exports

TIME, MONEY, LUMP = "device-time", "device-money", "prepaid-lump"
NOT, UNEXPLAINED = "not-accelerator", "unexplained"
_BY_MONTH = """
    select
        state,
        (select list(class order by class) from bill_classes as c where c.month = r.month),
        rented_hours::double, rented_spend::double,
        (select count(*) from ledger_rows
            where purpose = 'NOT-RUN' and strftime(usage_date, '%Y-%m') = r.month)
    from monthly_rollup as r order by month
"""


def months(count):
    return [f"{2022 + number // 12}-{number % 12 + 1:02}" for number in range(count)]


def in_month(month, line):
    """The line with its times moved from March 2026."""
    year, number = int(month[:4]), int(month[5:])

    def moved(value):
        if isinstance(value, datetime):
            return value.replace(year=year, month=number)
        if isinstance(value, str) and value.startswith("03/"):
            return f"{number:02}{value[2:6]}{year}"
        return value.replace("2026-03", month) if isinstance(value, str) else value

    invoice = {"invoice": {"month": month.replace("-", "")}} if "invoice" in line else {}
    return {name: moved(value) for name, value in line.items()} | invoice


def check(bills, kind, cases, write=as_csv, more=""):
    """A case is its lines, their classes, and the month's device-hours and spend."""
    dates, lines = months(len(cases)), []
    for month, (own, *_) in zip(dates, cases, strict=True):
        lines += [in_month(month, line) for line in (own if isinstance(own, list) else [own])]
        lines += [closing(kind, month)]
    bills.configure(kind, more=more, start=dates[0])
    bills.put({"bill": write(lines)})
    bills.lab.run(f"--through {dates[-1]}")
    expected = [
        (
            "incomplete" if {UNEXPLAINED, LUMP} & {*classes} and not closed else "closed",
            sorted(classes) or None,
            hours,
            spend,
            int(set(classes) <= {NOT}),
        )
        for _, classes, hours, spend, *closed in cases
    ]
    found = bills.lab.query(_BY_MONTH)
    assert dict(zip(dates, found, strict=True)) == dict(zip(dates, expected, strict=True))


def closing(kind, month):
    """A line that covers the month."""
    day = f"{month}-{monthrange(int(month[:4]), int(month[5:]))[1]}"
    return {
        "aws-cur": cur("TimedStorage-ByteHrs", 1, 1, day),
        "azure-cost": azure("D2", 1, 1, day),
        "focus": focus("AWS", "Storage", 1, 1, day),
        "gcp-billing": exports.line(f"{day}T12:00", exports.STORAGE, 0, 1),
    }[kind]


@pytest.mark.integration
def test_aws(bills):
    def of(service, usage_type, amount=10, cost=10, **more):
        return cur(usage_type, amount, cost, lineItem__ProductCode=service, **more)

    def described(words, usage_type, **more):
        return cur(usage_type, 10, 10, lineItem__LineItemDescription=words, **more)

    reserved = cur(
        "BoxUsage:g6.xlarge", 10, 0, kind="DiscountedUsage", reservation__EffectiveCost=6
    )
    planned = {"savingsPlan__SavingsPlanARN": "plan", "savingsPlan__SavingsPlanEffectiveCost": 7}
    cases = [
        (of("CodeBuild", "USE1-Build-Min:Linux:g1.medium", pricing__unit="minutes"), [NOT], 0, 0),
        (of("CodeBuild", "USE1-Build-Min:LinuxGPU:g1.large"), [UNEXPLAINED], 0, 10),
        (cur("BoxUsage:trn3.48xlarge", 1, 10), [TIME], 16, 10),
        (cur("BoxUsage:g7.metal", 1, 10), [TIME], 8, 10),
        (cur("BoxUsage:p7-rubin.48xlarge", 1, 10), [TIME], 8, 10),
        (of("AmazonGameLift", "USE1-BoxUsage:g4dn.12xlarge"), [TIME], 40, 10),
        (of("AmazonAppStream", "USE1-stream.graphics.g4dn.xlarge-fl"), [TIME], 10, 10),
        (of("AmazonAppStream", "USE1-stream.graphics-design.large"), [UNEXPLAINED], 0, 10),
        (of("AmazonNovel", "USE1-Worker:g5.xlarge"), [UNEXPLAINED], 0, 10),
        (of("AmazonNovel", "USE1-Declared:g5.xlarge"), [TIME], 10, 10),
        (of("AmazonEKS", "USE1-EKS-Auto:g5.xlarge-management-hours"), [MONEY], 0, 10),
        (cur("USE1-Novel", 10, 10, product__instanceType="p5.48xlarge"), [UNEXPLAINED], 0, 10),
        (cur("BoxUsage:z9.large", 10, 10, product__gpu=2), [UNEXPLAINED], 0, 10),
        (cur("DataTransfer-Out-Bytes", 10, 10, product__instanceType="p5.48xlarge"), [NOT], 0, 0),
        (described("$1 per NVIDIA H100 hour", "USE1-Novel"), [UNEXPLAINED], 0, 10),
        (described("$1 per g5.xlarge Instance Hour", "BoxUsage"), [TIME], 10, 10),
        (described("$1 per NVIDIA H100 hour", "BoxUsage:q1.large"), [UNEXPLAINED], 0, 10),
        (cur("BoxUsage:gb300.48xlarge", 10, 10), [UNEXPLAINED], 0, 10),
        (cur("BoxUsage:q1.large", 10, 10, product={"gpu": "8"}), [UNEXPLAINED], 0, 10),
        (cur("BoxUsage:m5.large", 10, 10, product={"gpu": "0", "gpu_memory": "NA"}), [], 0, 0),
        (cur("MP-Units", 10, 10, product={"product_name": "GPU Cloud"}), [UNEXPLAINED], 0, 10),
        (described("NVIDIA image", "SoftwareUsage:m5.large"), [NOT], 0, 0),
        (described("NVIDIA start-up programme", "", kind="Credit"), [], 0, 0),
        (of("AmazonBedrock", "USE1-nvidia.nemotron-input-tokens"), [NOT], 0, 0),
        (cur("", 10, 10, product__usagetype="BoxUsage:g5.xlarge"), [TIME], 10, 10),
        (described("Tesla fleet connector", "USE1-Fleet"), [NOT], 0, 0),
        (cur("BoxUsage:g9z.large", 10, 10), [NOT], 0, 0),
        (cur("TrainingPlanUpfrontFee:ml.p5.48xlarge", 1, 900, kind="Fee"), [LUMP], 0, 0),
        (cur("NovelPass:p4d.24xlarge", 1, 900, kind="Fee"), [LUMP], 0, 0),
        (
            cur("HeavyUsage:p3.2xlarge", 1, 900, kind="Fee", reservation__ReservationARN="unseen"),
            [LUMP], 0, 0,
        ),
        ([cur("HeavyUsage:g6.xlarge", 1, 900, kind="Fee"), reserved], [LUMP, TIME], 10, 6, "closed"),
        ([cur("NovelPass:g6.xlarge", 1, 900, kind="Fee"), reserved], [LUMP, TIME], 10, 6),
        ([cur("CapacityBlockFee:g6.xlarge", 1, 900, kind="Fee"), reserved], [LUMP, TIME], 10, 6),
        (
            [
                cur("EC2SP:g5.1yrAllUpfront", 1, 900, kind="SavingsPlanUpfrontFee", **planned),
                cur("BoxUsage:g5.xlarge", 10, 10, kind="SavingsPlanCoveredUsage", **planned),
            ],
            [LUMP, TIME], 10, 7, "closed",
        ),
    ]  # fmt: skip
    declared = """accelerators:
      - {instance_type: 'USE1-Declared:g5.xlarge', model: A10G, count: 1}
      - {instance_type: USE1-Fleet, count: 0}
      - {instance_type: g9z.large, count: 0}"""
    check(bills, "aws-cur", cases, more=declared)


@pytest.mark.integration
def test_azure(bills):
    def of(category, meter, size=None, quantity=10, cost=10, **more):
        details = json.dumps({"ServiceType": f"Standard_{size}"}) if size else ""
        named = {"MeterCategory": category, "MeterName": meter, "AdditionalInfo": details}
        return azure("", quantity, cost, **(named | more))

    learning, a100 = "Azure Machine Learning", "NC24ads_A100_v4"
    unused = {"ChargeType": "UnusedReservation", "UnitOfMeasure": ""}
    cases = [
        (of(learning, "NC4asT4 v3 Capacity Unit"), [TIME], 10, 10),
        (of(learning, "NDisrH100v5 Capacity Unit"), [UNEXPLAINED], 0, 10),
        (of(learning, "Standard GPU Surcharge", a100), [MONEY], 0, 10),
        (of(learning, "Standard Training GPU Surcharge"), [MONEY], 0, 10),
        (of("Virtual Machines", "NVasv4 Type1"), [UNEXPLAINED], 0, 10),
        (of("Virtual Machines", "NVsv3 Type1"), [TIME], 40, 10),
        (of("Dedicated Host", "Type 1", MeterSubCategory="NCSv3 Series"), [UNEXPLAINED], 0, 10),
        (of("Azure Container Apps", "Standard NC T4 v3 GPU Usage"), [UNEXPLAINED], 0, 10),
        (of("Novel", "Worker", a100), [UNEXPLAINED], 0, 10),
        (of("Novel", "Worker", ProductName="Managed H100 pool"), [UNEXPLAINED], 0, 10),
        (of("Virtual Machines", "XA96 v7", "XA96_H100_v7"), [UNEXPLAINED], 0, 10),
        (of("Images", "Core", "D4s_v5", ProductName="NVIDIA image"), [NOT], 0, 0),
        (of("Redis Cache", "B100 Cache Instance"), [NOT], 0, 0),
        (of("Foundry Models", "NVIDIA Nemotron Input Tokens"), [NOT], 0, 0),
        (of("Bandwidth", "Standard Data Transfer Out", a100), [NOT], 0, 0),
        (of("Azure Databricks", "Premium Jobs Compute DBU", a100), [MONEY], 0, 10),
        (of("", "Core", a100, ProductName="NVIDIA GPU image"), [UNEXPLAINED], 0, 10),
        (of("", "NC6s v3"), [TIME], 10, 10),
        (of("Virtual Machines", "", ProductName="VM NCSv3 Series - NC6s v3 - US"), [TIME], 10, 10),
        (of("Virtual Machines", "NC6s v3", cost="", Cost=12), [TIME], 10, 12),
        (of("", "", ProductOrderName="Reserved, Standard_NC12s_v3", **unused), [TIME], 0, 10),
        (of("NGINX", "NGINX v2 Capacity"), [], 0, 0),
    ]
    declared = "accelerators: [{instance_type: NVsv3 Type1, model: M60, count: 4}]"
    check(bills, "azure-cost", cases, more=declared)
    assert bills.lab.query("select sum(idle_hours) from ledger_rows") == [(20,)]


@pytest.mark.integration
def test_focus(bills):
    def aws(meter, quantity=10, cost=10, **more):
        return focus("AWS", "any", quantity, cost, SkuMeter=meter, **more)

    def bought(meter, **more):
        return aws(meter, "", 900, **({"ChargeCategory": "Purchase", "EffectiveCost": 0} | more))

    def google(sku, machine=None, **more):
        labels = [{"key": exports.MACHINE, "value": machine}] if machine else []
        return focus("Google Cloud", sku, 10, 10, x_SystemLabels=labels, **more)

    def microsoft(meter, service="Azure Machine Learning", **more):
        return focus("Microsoft", "any", 10, 10, SkuMeter=meter, ServiceName=service, **more)

    plan = {"CommitmentDiscountType": "Savings Plan", "CommitmentDiscountId": "plan"}
    paid = {"ChargeCategory": "Purchase", "EffectiveCost": 0, "ServiceName": "GPU Cloud"}
    once = {"ChargeFrequency": "One-Time", "EffectiveCost": 900}
    cases = [
        (aws("Build-Min:Linux:g1.medium", ServiceName="CodeBuild"), [NOT], 0, 0),
        (aws("BoxUsage:g4dn.xlarge", ServiceName="Amazon GameLift"), [TIME], 10, 10),
        (aws("Worker:g5.xlarge", ServiceName="Novel"), [UNEXPLAINED], 0, 10),
        (aws("BoxUsage:g5.xlarge", ProviderName="", InvoiceIssuerName="AWS"), [TIME], 10, 10),
        (aws("BoxUsage:g5.xlarge", ConsumedUnit="", PricingUnit="Hours"), [TIME], 10, 10),
        (
            [
                bought("CapacityBlockFee:p5.48xlarge"),
                aws("BoxUsage:p5.48xlarge", 24, 48, EffectiveCost=948),
            ],
            [LUMP, TIME], 192, 948, "closed",
        ),
        (
            [
                bought("CapacityBlockFee:p5e.48xlarge"),
                aws("BoxUsage:p5e.48xlarge", 1, 0, EffectiveCost=40, **plan),
            ],
            [LUMP, TIME], 8, 40,
        ),
        (bought("TrainingPlanUpfrontFee:ml.p4d.24xlarge"), [LUMP], 0, 0),
        (bought("HeavyUsage:g6.xlarge"), [LUMP], 0, 0),
        (bought("HeavyUsage:g6e.xlarge", **once), [LUMP], 0, 0),
        (microsoft("NC6s v3", ChargeCategory="Purchase", EffectiveCost=0), [LUMP], 0, 0),
        (microsoft("NC4asT4 v3 Capacity Unit"), [TIME], 10, 10),
        (microsoft("NDisrH100v5 Capacity Unit"), [UNEXPLAINED], 0, 10),
        (microsoft("Standard GPU Surcharge"), [MONEY], 0, 10),
        (microsoft("NVasv4 Type1", "Virtual Machines"), [UNEXPLAINED], 0, 10),
        (google("Vertex Colab GPU for GCE usage - T4 in Iowa"), [TIME], 10, 10),
        (google("SSD backed Local Storage", "a3-highgpu-8g"), [MONEY], 0, 10),
        (google("Novel slice", SkuPriceDetails={"GpuCount": 1}), [UNEXPLAINED], 0, 10),
        (google("", SkuMeter="Nvidia L4 GPU running in Iowa"), [TIME], 10, 10),
        (focus("Oracle", "Compute - GPU - E3", 8, 24), [TIME], 8, 24),
        (focus("Oracle", "Compute - GPU Standard - V2", 8, 24), [TIME], 8, 24),
        (focus("Smallcloud", "Rocket box", 8, 24, ServiceName="GPU Cloud"), [UNEXPLAINED], 0, 24),
        (
            focus("Smallcloud", "Disk", 8, 24, ServiceName="GPU Cloud", ConsumedUnit="GB-Hours"),
            [NOT], 0, 0,
        ),
        (google("Seat", ServiceName="NVIDIA Cloud", ConsumedUnit="count"), [UNEXPLAINED], 0, 10),
        (
            [
                focus("Oracle", "Top-up", "", 900, **paid),
                focus("Oracle", "Compute - GPU - H100", 8, 0, EffectiveCost=24),
            ],
            [LUMP, TIME], 8, 24, "closed",
        ),
        (focus("Smallcloud", "Top-up", "", 900, **paid), [LUMP], 0, 0),
    ]  # fmt: skip
    check(bills, "focus", cases)
    hostless = "select device_model from ledger_rows where notes like '%without the host%'"
    assert sorted(bills.lab.query(hostless)) == [("T4",)]
    assert bills.figures("device_model")["A100 40GB"] == (8, 24)


def test_google(bills):
    def of(sku, machine=None, cost=10, name="vm", **more):
        labels = {exports.MACHINE: machine} if machine else None
        resource = {"name": name}
        return exports.line(
            "2026-03-02T10:00", sku, 10, cost, system_labels=labels, resource=resource, **more
        )

    stored = {"usage": {"amount": 1e15, "unit": "byte-seconds"}}
    disk, cpu = "SSD backed Local Storage", "Services CPU (Instance-based billing) in Iowa"
    run = "NVIDIA L4 GPU with no zonal redundancy in Iowa"
    cases = [
        (of(disk, "a3-highgpu-8g", **stored), [MONEY], 0, 10),
        (of(disk, "n2-standard-8", **stored), [], 0, 0),
        ([of(exports.A100), of(disk, cost=2, **stored)], [MONEY, TIME], 10, 12),
        (of("Vertex Colab GPU for GCE usage - T4 in Iowa"), [TIME], 10, 10),
        (of("Vertex Colab GPU for GCE management fee - T4 in Iowa"), [MONEY], 0, 10),
        (of("Workbench Instances GPU for GCE usage - A100_80GB in Iowa"), [TIME], 10, 10),
        (of("Workbench Instances GPU for GCE usage - A100 (80 GB) in Iowa"), [TIME], 10, 10),
        ([of(run), of(cpu, cost=2), of(cpu, name="web")], [MONEY, TIME], 10, 12),
        (of("A5 Ultra slice running in Iowa"), [UNEXPLAINED], 0, 10),
        (of("Novel slice running in Iowa", "a5-highgpu-8g"), [UNEXPLAINED], 0, 10),
        (of("Node time", service={"description": "NVIDIA DGX Cloud"}), [UNEXPLAINED], 0, 10),
        (of("Egress", service={"description": "Cloud TPU"}, **stored), [NOT], 0, 0),
        (of("Network Data Transfer Out", "a3-highgpu-8g", **stored), [NOT], 0, 0),
    ]
    check(bills, "gcp-billing", cases, exports.jsonl)
    assert bills.figures("device_model")["A100 80GB"] == (20, 20)


@pytest.mark.integration
def test_explain_lists_the_classes_with_their_money(bills):
    lines = [
        cur("BoxUsage:g5.xlarge", 10, 12),
        cur("EBSOptimized:g5.xlarge", 10, 1),
        cur("CapacityBlockFee:p5.48xlarge", 1, 900, kind="Fee"),
        cur("Build-Min:Linux:g1.small", 5, 3),
        cur("Novel:g5.xlarge", 1, 20, "2026-03-31", hours=48),
        cur("Requests", 1, 1, "2026-04-30"),
    ]
    bills.read("aws-cur", lines)
    classes = bills.lab.ok("explain 2026-03 --json").json["classes"]
    assert {one["class"]: one["cost"] for one in classes} == {
        TIME: 12, MONEY: 1, LUMP: 900, NOT: 3, UNEXPLAINED: 20,
    }  # fmt: skip
    text = bills.lab.ok("explain 2026-03").out.splitlines()
    assert any("known not to be an accelerator" in row and "$3" in row for row in text)
    assert bills.month("2026-04")[0] == "incomplete"
