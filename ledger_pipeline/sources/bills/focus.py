"""FOCUS 1.0 to 1.2, from any provider. No column names a GPU, so each is searched its own way."""

from functools import partial

from ledger_pipeline.sources.bills import aws_cur, azure_cost, reader
from ledger_pipeline.sources.bills.cache import SCAN_FORMAT
from ledger_pipeline.sources.bills.layout import Columns, Layout, Reading, Wanted, json_text, tag_in
from ledger_pipeline.sources.bills.lines import BILL_TABLES
from ledger_pipeline.sources.bills.signs import device_words, matches, money_alone
from ledger_pipeline.sources.gcp.facts import MACHINE_LABEL, UNUSED_LABEL
from ledger_pipeline.sources.gcp.skus import MACHINE_PATTERN

_PROVIDER = """case
    when regexp_matches(provider, '(?i)^(aws|amazon)') then 'aws'
    when regexp_matches(provider, '(?i)^(microsoft|azure)') then 'azure'
    when regexp_matches(provider, '(?i)^(google|gcp)') then 'gcp'
    when regexp_matches(provider, '(?i)^(oracle|oci)') then 'oci'
    when provider is null and regexp_matches(description, '(?i)instance.hour') then 'aws'
    else lower(provider)
end"""

_DEVICE = device_words("accelerators?")
_GCP_OTHER = r"(?i)\b(v\d[ep]|[ag][2-9](x|plus|ultra|mega|edge)?|dws|autopilot [a-z]\d+)\b"

_PROMOTIONS = """-list_sum(list_transform(
    try(from_json(lower(credit_list), '[{"type": "VARCHAR", "amount": "DECIMAL(38, 12)"}]')),
    lambda credit: if(credit.type = 'promotion', credit.amount, 0)
))"""
_LACKS_BILLED = "if(billed is null and effective is not null, 'billed', null)"
_INSTANCE_TYPE = json_text("price_details", "InstanceType")
_HAS_GPUS = f"""(
    try_cast({json_text("price_details", "GpuCount")} as double) > 0
    or {matches(device_words(), "unit", "pricing_unit", _INSTANCE_TYPE)}
)"""
_IS_GPU_SERVICE = matches(device_words(), "service", "resource_type")
_LOOKS = f"""case {_PROVIDER}
    when 'aws' then
        {matches(aws_cur.USAGE_TYPE, "usage_type", "meter")}
        or {matches(aws_cur.MACHINE, "description", "price_details")}
        or (line_type not ilike 'credit' and {matches(device_words(), "description")})
    when 'azure' then
        {matches(azure_cost.PRODUCT, "meter", "description", "subcategory")}
        or {matches(azure_cost.DETAILS, "details", "price_details")}
    when 'gcp' then
        {matches(f"{_DEVICE}|{_GCP_OTHER}", "description", "meter")}
        or {matches(MACHINE_PATTERN, "system_labels")}
    when 'oci' then {matches(_DEVICE, "description", "meter")}
    else {matches(_DEVICE, "description", "meter", "sku")}
end"""


def _is_kept(wanted: Wanted) -> str:
    named = wanted.is_named_in(
        "description", "meter", "usage_type", "sku", "details", "price_details"
    )
    return f"""case when {_LOOKS} or {_HAS_GPUS} or {_IS_GPU_SERVICE} or {named} then
        lower(line_type) <> 'tax' and coalesce(operation, '') not in ('EKSPod-EC2', 'ECSTask-EC2')
    end"""


def _read(columns: Columns, wanted: Wanted) -> Reading:
    is_unused = f"""
        'unused' in (lower(commitment_status), lower(reservation_status))
        or resource ilike '%/capacityreservations/%'
        or {tag_in("system_labels", UNUSED_LABEL)} = 'true'
    """
    return Reading(
        is_kept=_is_kept(wanted),
        billed="billed",
        # OCI leaves effective cost at zero, which must not make its GPUs look free.
        effective="""case
            when is_kept and effective = 0 and lower(line_type) = 'usage'
                and regexp_matches(provider, '(?i)^(oracle|oci)') then billed
            else coalesce(effective, billed)
        end""",
        provider=_PROVIDER,
        is_usage="lower(line_type) = 'usage'",
        labels={
            "account": "coalesce(account, billing_account)",
            "service": "coalesce(service_code, meter_category, service)",
            "region": "region",
            "meter": "coalesce(usage_type, meter)",
            "description": "description",
            "sku": f"if({matches(azure_cost.PRODUCT, 'subcategory')}, subcategory, sku)",
            "instance_type": f"""coalesce(
                {json_text("details", "ServiceType")}, {_INSTANCE_TYPE},
                {tag_in("system_labels", MACHINE_LABEL)}
            )""",
            # Unpriced lines are kept apart, or a sum would make their cost look like zero.
            "operation": """case
                when coalesce(effective, billed) is null then 'unpriced'
                when lower(charge_class) = 'correction' then 'correction'
                when lower(line_type) = 'purchase' then lower(frequency)
            end""",
            "status": f"""case
                when {is_unused} then 'unused'
                when {_LOOKS} then null
                when {_HAS_GPUS} then 'has-gpus'
                when {_IS_GPU_SERVICE} then 'gpu-service'
            end""",
            "unit": "unit",
            "pricing_unit": r"""coalesce(
                block_size::bigint || ' ' || regexp_replace(pricing_unit, '^[\d ]+', ''),
                pricing_unit
            )""",
        },
        quantities={
            "quantity": "quantity",
            "pricing_quantity": "pricing_quantity",
            "credits": _PROMOTIONS,
        },
        attributes={
            "account_name": "account_name",
            "resource_id": "resource",
            "resource_group": "lower(resource_group)",
            "compartment": "compartment",
        },
        tag=_tag,
        charge="concat(description, meter, sku)",
        terms={
            "model": """concat_ws(
                ' ', pricing_category, commitment_type, commitment_category,
                if(commitment_status is null, null, 'committed')
            )""",
            "commitment": "commitment",
        },
        list_cost="list_cost",
        lacks="null" if wanted.needs_effective else _LACKS_BILLED,
    )


def _tag(key: str) -> str:
    prefixes = ("", *aws_cur.TAG_PREFIXES)
    found = (tag_in(name, key, prefixes) for name in ("tags", "gcp_labels", "gcp_tags"))
    return f"coalesce({', '.join(found)})"


LAYOUT = Layout(
    kind="focus",
    title="a FOCUS export",
    texts={
        "billing_start": ("BillingPeriodStart",),
        "usage_start": ("ChargePeriodStart",),
        "usage_end": ("ChargePeriodEnd",),
        "line_type": ("ChargeCategory",),
        "charge_class": ("ChargeClass",),
        "currency": ("BillingCurrency",),
        "provider": ("ProviderName", "Provider", "ServiceProviderName", "InvoiceIssuerName"),
        "account": ("SubAccountId",),
        "account_name": ("SubAccountName",),
        "billing_account": ("BillingAccountId",),
        "resource": ("ResourceId",),
        "resource_group": ("x_ResourceGroupName",),
        "compartment": ("oci_CompartmentName",),
        "service": ("ServiceName",),
        "service_code": ("x_ServiceCode",),
        "meter_category": ("x_SkuMeterCategory",),
        "subcategory": ("x_SkuMeterSubcategory",),
        "resource_type": ("ResourceType",),
        "frequency": ("ChargeFrequency",),
        "description": ("ChargeDescription", "x_SkuDescription"),
        "meter": ("SkuMeter", "x_SkuMeterName"),
        "usage_type": ("x_UsageType",),
        "operation": ("x_Operation",),
        "sku": ("SkuId",),
        "details": ("x_SkuDetails",),
        "price_details": ("SkuPriceDetails",),
        "region": ("RegionId", "Region"),
        "unit": ("ConsumedUnit", "UsageUnit"),
        "pricing_unit": ("PricingUnit",),
        "commitment_status": ("CommitmentDiscountStatus",),
        "commitment": ("CommitmentDiscountId",),
        "commitment_type": ("CommitmentDiscountType",),
        "commitment_category": ("CommitmentDiscountCategory",),
        "pricing_category": ("PricingCategory",),
        "list_cost": ("ListCost",),
        "reservation_status": ("CapacityReservationStatus",),
        "tags": ("Tags",),
        "gcp_labels": ("x_Labels",),
        "gcp_tags": ("x_Tags",),
        "system_labels": ("x_SystemLabels",),
        "credit_list": ("x_Credits",),
    },
    amounts={
        "billed": ("BilledCost",),
        "effective": ("EffectiveCost",),
        "quantity": ("ConsumedQuantity", "UsageQuantity"),
        "pricing_quantity": ("PricingQuantity",),
        "block_size": ("x_PricingBlockSize",),
    },
    required=("usage_start", "usage_end", "line_type"),
    one_of=(
        ("quantity", "pricing_quantity"),
        ("description", "meter", "usage_type", "sku", "details", "price_details"),
    ),
    signs=("ChargePeriodStart", "ChargePeriodEnd", "ChargeCategory", "BilledCost", "EffectiveCost"),
    read=_read,
    datasets=dict.fromkeys(("billed", "effective"), ("focuscost", "")),
    null_words=("NULL", "null"),
)

SIGNS = {
    "cost/myCost": "OCI's own cost report, which is not FOCUS and is not read. Use the files "
    "under `FOCUS Reports` in the same bucket, with `kind: focus`",
    "Interval Start": "Modal's billing report, which has no hours. "
    + money_alone("Interval Start", "Cost"),
}
TABLES = BILL_TABLES
REVISION = SCAN_FORMAT
collect = partial(reader.collect, LAYOUT)
probe = partial(reader.probe, LAYOUT)
recognise = partial(reader.recognise, LAYOUT)
