"""Azure cost exports: Enterprise Agreement, Microsoft Customer Agreement and pay-as-you-go."""

from dataclasses import replace
from functools import partial

from ledger_pipeline.sources.bills import reader
from ledger_pipeline.sources.bills.cache import SCAN_FORMAT
from ledger_pipeline.sources.bills.layout import Columns, Layout, Reading, Wanted, json_text, tag_in
from ledger_pipeline.sources.bills.lines import BILL_TABLES
from ledger_pipeline.sources.bills.signs import device_words, device_words_under, matches

# N-series sizes, wherever a size is written. NP sizes are FPGAs.
_SIZE = r"(?i:(^|standard_| - )n(c|cc|d|v|g)\d)"
# Also a series without a size, as in `NVasv4 Type1`. Details hold names that users chose.
_SERIES = r"(?i:(^|[^a-z0-9])n(c|cc|d|v|g)(\d|[adfilmrs]*[ _]?(v\d|[ahtb]\d|gb\d|rtx|series)))"
PRODUCT = f"{_SERIES}|{device_words()}"
DETAILS = f"{_SIZE}|{device_words_under('ServiceType')}"


def _read(columns: Columns, wanted: Wanted) -> Reading:
    texts = ("meter", "product", "product_order", "subcategory")
    return Reading(
        is_kept=f"""
            case when {matches(PRODUCT, *texts, "service")} or {matches(DETAILS, "details")}
                or {wanted.is_named_in(*texts, "details")}
                then lower(coalesce(line_type, '')) <> 'tax'
            end
        """,
        billed="cost",
        effective="cost",
        provider="'azure'",
        is_usage="lower(coalesce(line_type, 'usage')) = 'usage'",
        labels={
            "account": "lower(account)",
            "service": "service",
            "region": "region",
            "meter": "meter",
            "description": f"if({matches(PRODUCT, 'product_order')}, product_order, product)",
            "sku": f"if({matches(PRODUCT, 'subcategory')}, subcategory, null)",
            "instance_type": json_text("details", "ServiceType"),
            "operation": "frequency",
            "status": """case
                when resource ilike '%/capacityreservations/%' then 'unused'
                when cost <> 0 then null
                when reservation is not null then 'prepaid'
                when lower(pricing_model) in ('reservation', 'savingsplan') then 'prepaid'
            end""",
            "unit": "unit",
        },
        quantities={
            "quantity": "quantity",
            "machine_quantity": "if(resource ilike '%/virtualmachines/%', quantity, null)",
        },
        attributes={
            "account_name": "account_name",
            "resource_group": "lower(resource_group)",
            "resource_id": "lower(resource)",
        },
        tag=partial(tag_in, "tags"),
        charge="meter",
        terms={"model": "pricing_model", "commitment": "lower(coalesce(reservation, benefit))"},
        list_cost="coalesce(list_cost::double, list_rate::double * quantity)",
        resource="lower(resource)",
        is_invoiced="invoice is not null",
        lacks="case when cost is null then 'cost' when quantity is null and "
        "lower(coalesce(line_type, 'usage')) = 'usage' then 'quantity' end",
    )


_EXPORT = Layout(
    kind="azure-cost",
    title="an Azure cost export",
    texts={
        "billing_start": ("BillingPeriodStartDate",),
        "usage_start": ("Date", "UsageDateTime", "UsageDate"),
        "usage_end": (),
        "line_type": ("ChargeType",),
        "currency": ("BillingCurrencyCode", "BillingCurrency", "Currency"),
        "invoice": ("InvoiceId",),
        "account": ("SubscriptionId", "SubscriptionGuid"),
        "account_name": ("SubscriptionName",),
        "resource": ("ResourceId", "InstanceId", "InstanceName"),
        "resource_group": ("ResourceGroup", "ResourceGroupName"),
        "service": ("MeterCategory",),
        "subcategory": ("MeterSubCategory",),
        "meter": ("MeterName",),
        "product": ("ProductName", "Product"),
        "product_order": ("ProductOrderName",),
        "details": ("AdditionalInfo",),
        "region": ("ResourceLocation",),
        "unit": ("UnitOfMeasure",),
        "frequency": ("Frequency",),
        "pricing_model": ("PricingModel",),
        "reservation": ("ReservationId",),
        "benefit": ("BenefitId",),
        "list_cost": ("PaygCostInBillingCurrency",),
        "list_rate": ("PayGPrice",),
        "tags": ("Tags",),
    },
    amounts={
        "quantity": ("Quantity", "UsageQuantity", "ConsumedQuantity"),
        "cost": ("CostInBillingCurrency", "Cost", "PreTaxCost", "ExtendedCost"),
    },
    required=("usage_start", "service", "quantity", "cost"),
    one_of=(("meter", "details"),),
    signs=("MeterCategory", "MeterName", "MeterId", "UnitOfMeasure", "CostInBillingCurrency"),
    read=_read,
    is_month_first=True,
    datasets={
        "billed": ("actualcost", "usage", "", "amortizedcost"),
        "effective": ("amortizedcost", "actualcost", "usage", ""),
    },
)


def _read_sponsored(columns: Columns, wanted: Wanted) -> Reading:
    """Its cost is what it took of the credits."""
    line = _read(columns, wanted)
    quantities = line.quantities | {"credits": "cost"}
    return replace(line, billed="0", effective="0", quantities=quantities, list_cost="cost")


_SPONSORSHIP = replace(
    _EXPORT,
    texts=_EXPORT.respelled(
        usage_start=("Date",),
        currency=("Currency",),
        account=("SubscriptionGuid",),
        account_name=("SubscriptionName",),
        service=("ServiceName",),
        subcategory=("ServiceType",),
        meter=("ServiceResource",),
        region=("ServiceRegion",),
    ),
    amounts={"quantity": ("Quantity",), "cost": ("Cost",)},
    signs=("ServiceResource", "ServiceType", "ServiceRegion"),
    read=_read_sponsored,
    has_any_range=True,
)
LAYOUT = replace(_EXPORT, downloads=(_SPONSORSHIP,))

TABLES = BILL_TABLES
REVISION = SCAN_FORMAT
collect = partial(reader.collect, LAYOUT)
probe = partial(reader.probe, LAYOUT)
recognise = partial(reader.recognise, LAYOUT)
