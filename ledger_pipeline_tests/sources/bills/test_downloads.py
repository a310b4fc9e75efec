"""What the providers' consoles give by hand. All of it is synthetic."""

# ruff: noqa: E501

import gzip
from datetime import date, timedelta

import pytest

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.onboarding.survey import take_survey
from ledger_pipeline.sources.bills.signs import money_alone

SPONSORSHIP = """\
SubscriptionName,SubscriptionGuid,Date,ResourceGuid,ServiceName,ServiceType,ServiceRegion,ServiceResource,Quantity,Cost
"S","s","3/4/2026","a","Virtual Machines","NCads A100 v4 Series","US East","NC48ads_A100_v4","10","73.46"
"S","s","3/31/2026","b","Storage","Premium SSD Managed Disks","US East","P10 LRS Disk","3.2256E-02","0.64"
"""
ATHENA = gzip.compress(
    r"""bill_invoice_id,bill_billing_period_start_date,line_item_usage_account_id,line_item_line_item_type,line_item_usage_start_date,line_item_usage_end_date,line_item_product_code,line_item_usage_type,line_item_usage_amount,line_item_unblended_cost,line_item_net_unblended_cost,product_gpu,year,month
\N,2026-03-01 00:00:00.000,7,Usage,2026-03-31 05:00:00.000,2026-03-31 06:00:00.000,AmazonEC2,BoxUsage:g5.xlarge,1.0,1.006,\N,\N,2026,3
""".replace(",", "\x01").encode()
)
COST_TABLE = """\
Invoice number,1,
Invoice date,2026-03-31,
Currency,USD,
Total amount due,"$3,010.00",
Billing account name,Billing account ID,Project name,Project ID,Service description,SKU description,Credit type,Cost type,Usage start date,Usage end date,Usage amount,Usage unit,Unrounded Cost ($),Cost ($)
B,0A,V,vision,Compute Engine,Nvidia L4 GPU running in Americas,,Usage,2026-03-01,2026-03-31,"6,200",hour,"3,100.004","3,100.00"
B,0A,V,vision,Compute Engine,Nvidia L4 GPU running in Americas,PROMOTION,Usage,2026-03-01,2026-03-31,"6,200",hour,-310,-310.00
B,0A,V,vision,Compute Engine,G2 Instance Core running in Americas,,Usage,2026-03-02,2026-03-02,400,hour,10,10.00
B,0A,V,vision,Cloud Storage,Standard Storage US,,Usage,2026-02-28,2026-03-31,5,gibibyte month,10,10.00
,,,,,,,Tax,,,,,200,200.00
,,,,,,,Rounding error,,,,,-0.004,-0.00
,,,,,,,Total,,,,,"3,010","3,010.00"
"""
REPORT = """\
Date,Service description,SKU description,Usage amount,Usage unit,List cost (€),Other savings (€),Unrounded subtotal (€),Subtotal (€)
2026-03-09,Compute Engine,Nvidia L4 GPU running in Americas,"7,200",seconds,3.00,-1.00,2.000000,2.00
2026-03-30,Compute Engine,Nvidia L4 GPU running in Americas,24,hour,12.00,0.00,12.000000,12.00
,,,,,,Subtotal,14.000000,14.00
,,,,,,Tax,1.000000,1.00
,,,,,,Filtered total,15.000000,15.00
"""
EXPLORER = '\ufeff"Service","EC2-Instances($)","Total costs($)"\n"Service total","5","5"\n"2026-03-01","5","5"\n'
MODAL = (
    "Object ID,Description,Environment,Interval Start,Cost\nap-1,train,main,2026-03-01T00:00:00,7\n"
)


def monthly_report(invoice):
    def line(record, account, meter, quantity, cost, credit=0):
        month = "2026/03/01 00:00:00,2026/03/31 23:59:59"
        return (
            f"{invoice},1,{account},{record},2026/03/01 00:00:00,2026/03/11 08:00:00,AmazonEC2,"
            f"{meter},{month if meter else ','},{quantity},USD,{cost},{credit},9\n"
        )

    return "".join(
        [
            "InvoiceID,PayerAccountId,LinkedAccountId,RecordType,BillingPeriodStartDate,InvoiceDate,"
            "ProductCode,UsageType,UsageStartDate,UsageEndDate,UsageQuantity,CurrencyCode,"
            "CostBeforeTax,Credits,TaxAmount\n",
            line("PayerLineItem", "", "BoxUsage:g5.12xlarge", 30, 170, -20),
            line("LinkedLineItem", 2, "BoxUsage:g5.12xlarge", 10, 50, -20),
            line("LinkedLineItem", 3, "BoxUsage:g5.12xlarge", 20, 120),
            line("PayerLineItem", "", "BoxUsage:g5.xlarge", 7, 7),
            line("PayerLineItem", "", "EBS:VolumeUsage", 100, 8),
            line("AccountTotal", 2, "", "", 50),
            line("InvoiceTotal", "", "", "", 185),
            line("StatementTotal", "", "", "", 185),
        ]
    )


DOWNLOADS = {
    "sponsored": ("azure-cost", SPONSORSHIP),
    "athena": ("aws-cur", ATHENA),
    "monthly": ("aws-cur", monthly_report(77)),
    "estimate": ("aws-cur", monthly_report("Estimated").replace("g5.", "g6.")),
    "table": ("gcp-billing", COST_TABLE),
    "gross": (
        "gcp-billing",
        COST_TABLE.replace("PROMOTION", "").replace("-310", "0").replace("vision", "speech"),
    ),
    "report": ("gcp-billing", REPORT),
}


@pytest.mark.integration
def test_each_download_gives_its_hours_money_and_coverage(bills):
    sources = "".join(
        f"  {name}: {{kind: {kind}, path: in/{name}}}\n" for name, (kind, _) in DOWNLOADS.items()
    )
    rates = "rates: [{currency: EUR, from: 2026-01-01, rate: 2}]"
    bills.lab.settings(f"fleet: lab\nstart: 2026-03\n{rates}\nsources:\n{sources}")
    bills.put({name: content for name, (_, content) in DOWNLOADS.items()})
    bills.lab.run()
    assert bills.figures("source", "device_hours, spend, credits") == {
        "sponsored": (20, 0, 73.46),
        "athena": (1, 1.006, 0),
        "monthly": (4 * 30 + 7, 170 - 20 + 7, 20),
        "estimate": (4 * 30 + 7, 170 - 20 + 7, 20),
        "table": (6200, 3100.004 - 310 + 10, 310),
        "gross": (2 * 6200, 3110.004, 0),
        "report": (2 + 24, 2 * 14, 0),
    }
    query = bills.lab.query
    by_account = (
        "select project, round(sum(device_hours)) from ledger_rows where source = 'monthly'"
    )
    assert dict(query(f"{by_account} group by 1")) == {"1": 7, "2": 40, "3": 80}
    last_days = dict(query("select source, day(max(usage_date)) from ledger_rows group by 1"))
    assert (last_days["monthly"], last_days["estimate"], last_days["table"]) == (31, 11, 31)
    covered = query("select source from source_coverage where month = '2026-03' and is_covered")
    assert set(DOWNLOADS) - {source for (source,) in covered} == {"estimate", "report"}
    assert query("select distinct source from hourly_demand") == [("athena",)]
    totals = dict(query("select source, sum(bill_total) from bill_reconciliation group by 1"))
    assert (totals["monthly"], totals["table"]) == (165, 3010)
    assert query("select distinct source from ledger_rows where notes like '%before credits%'") == [
        ("gross",)
    ]


@pytest.mark.integration
def test_a_download_that_starts_or_stops_within_a_month_says_so(bills):
    def sponsored(name, first, last, step=1):
        header, line, _ = SPONSORSHIP.replace('"s"', f'"{name}"').splitlines(keepends=True)
        days = (date(2026, 3, 1) + timedelta(n - 1) for n in range(first, last + 1, step))
        return header + "".join(line.replace("3/4/", f"{day.month}/{day.day}/") for day in days)

    files = {
        "late": sponsored("late", 29, 50),
        "seldom": sponsored("seldom", 11, 61, step=10),
        "early": COST_TABLE.replace("03-31", "03-20"),
    }
    kinds = dict.fromkeys(files, "azure-cost") | {"early": "gcp-billing"}
    sources = "".join(f"  {name}: {{kind: {kinds[name]}, path: in/{name}}}\n" for name in files)
    bills.lab.at("2026-05-10")
    bills.lab.settings(f"fleet: lab\nstart: 2026-03\nsources:\n{sources}")
    bills.put(files)
    bills.lab.run()
    found = bills.lab.query(
        r"""select source, month, is_covered, regexp_extract(notes, '(before|stop on) [\d-]+')
        from source_coverage where month < '2026-05' order by all"""
    )
    assert found == [
        ("early", "2026-03", False, "stop on 2026-03-20"),
        ("early", "2026-04", False, ""),
        ("late", "2026-03", False, "before 2026-03-29"),
        ("late", "2026-04", False, "stop on 2026-04-19"),
        ("seldom", "2026-03", True, "before 2026-03-11"),
        ("seldom", "2026-04", True, None),
    ]


def test_init_knows_each_download_and_says_what_to_do_without_quantities(bills):
    bills.put({name: content for name, (_, content) in DOWNLOADS.items()})
    bills.put({"explorer": EXPLORER, "modal": MODAL})
    survey = take_survey(bills.lab.ledger, [bills.lab.folder / "in"])
    found = {path.name: (f.kind.name, f.learned.first_month) for path, f in survey.found.items()}
    assert found == {name: (kind, "2026-03") for name, (kind, _) in DOWNLOADS.items()}
    explorer, modal = survey.left_out.values()
    assert "Cost Explorer, which has no quantities" in explorer
    assert "Modal's billing report, which has no hours" in modal


def test_a_later_download_replaces_the_month(bills, reader):
    bills.configure("gcp-billing")
    bills.put({"report.csv": REPORT})
    assert reader.collect() == {"2026-03": (7224, 14)}
    bills.put({"report.csv": REPORT.replace("24,hour,12.00,0.00,12.0", "30,hour,15.00,0.00,15.0")})
    assert reader.collect() == {"2026-03": (7230, 17)}


@pytest.mark.parametrize(
    ("kind", "content", "said"),
    [
        ("aws-cur", MODAL, "Modal's billing report, which has no hours"),
        ("aws-cur", REPORT, "Use `kind: gcp-billing`"),
        ("gcp-billing", REPORT.replace("Usage amount", "Change"), "grouped by date and SKU"),
        ("gcp-billing", REPORT.replace(",24,", ",many,"), "line 3: Usage amount"),
    ],
)
def test_a_download_that_cannot_be_counted_says_why(bills, reader, kind, content, said):
    bills.configure(kind)
    bills.put({"bill.csv": content})
    with pytest.raises(LedgerError, match=said):
        reader.collect()


@pytest.mark.integration
def test_money_alone_is_counted_as_the_message_says(bills):
    keys = "kind: sheet, defaults: {device_hours: 0, clock: wall-clock}"
    assert keys[13:] in money_alone("", "")
    bills.lab.settings(f"""
        fleet: lab
        start: 2026-03
        sources:
          modal: {{path: in/modal, map: {{date: Interval Start, spend: Cost}}, {keys}}}
          aws: {{path: in/aws, map: {{date: Service, spend: EC2-Instances($)}}, {keys}}}
    """)
    bills.put({"modal": MODAL, "aws": EXPLORER})
    bills.lab.run()
    assert bills.figures("source") == {"modal": (0, 7), "aws": (0, 5)}
