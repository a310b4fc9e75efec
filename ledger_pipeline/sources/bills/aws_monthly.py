"""The monthly report of AWS's Bills page, as the lines of a Cost and Usage Report."""

from dataclasses import replace

from ledger_pipeline.files.shape import Heading
from ledger_pipeline.sources.bills.layout import Columns, Layout, Reading, Wanted

_COST = "try_cast(unblended as decimal(38, 12))"
_OWN_TIME = "'%Y/%m/%d %H:%M:%S'"
_LINES = f"""
    with items as (
        select *, coalesce(trim(record) ilike 'linked%', false) as is_linked,
            coalesce(invoice ilike 'estimated', false) as is_estimate,
            coalesce(description ilike '%savings%plan%' and {_COST} < 0, false) as is_planned
        from written
        where not regexp_matches(coalesce(record, ''), '(?i)total|rounding')
            and coalesce(meter, unblended) is not null
        window charge as (partition by billing_start, service, meter)
        -- A payer's lines repeat its linked accounts'. Those say who used it, if they add up.
        qualify is_linked = (
            bool_or(is_linked) over charge and (bool_and(is_linked) over charge
                or abs(sum(if(is_linked, 1, -1) * {_COST}) over charge) <= 0.01 * count(*) over charge)
        ) or {_COST} is null
    ), lines as (
        select * replace (
            coalesce(usage_start, billing_start) as usage_start,
            -- An estimate's lines are dated to the end of the month.
            case
                when is_estimate and try_strptime(made, {_OWN_TIME})
                    between try_strptime(usage_start, {_OWN_TIME}) and try_strptime(usage_end, {_OWN_TIME})
                then made else usage_end
            end as usage_end,
            case when is_planned then 'SavingsPlanCoveredUsage' when meter is null then 'Fee'
                when {_COST} < 0 then 'Refund' else 'Usage' end as line_type,
            if(is_planned, '0', quantity::varchar) as quantity,
            if(is_estimate, null, invoice) as invoice
        )
        from items
    )
    from lines
    union all
    select * replace (
        'Credit' as line_type, null as quantity,
        '-' || ltrim(credited::varchar, '-') as unblended
    )
    from lines where try_cast(credited as double) <> 0
"""


def monthly_report(export: Layout) -> Layout:
    def read(columns: Columns, wanted: Wanted) -> Reading:
        return replace(export.read(columns, wanted), is_metered="invoice is not null")

    def restated(columns: Columns, heading: Heading) -> str:
        return _LINES

    return replace(
        export,
        texts=export.respelled(
            billing_start=("BillingPeriodStartDate",),
            usage_start=("UsageStartDate",),
            usage_end=("UsageEndDate",),
            currency=("CurrencyCode",),
            invoice=("InvoiceID",),
            made=("InvoiceDate",),
            record=("RecordType",),
            account=("LinkedAccountId", "PayerAccountId"),
            account_name=("LinkedAccountName", "PayerAccountName"),
            service=("ProductCode",),
            meter=("UsageType",),
            operation=("Operation",),
            product=("ProductName",),
            description=("ItemDescription",),
        ),
        amounts=dict(export.amounts)
        | {
            "quantity": ("UsageQuantity",),
            "unblended": ("CostBeforeTax",),
            "credited": ("Credits",),
        },
        required=("usage_start", "record", "meter", "quantity", "unblended"),
        signs=("RecordType", "CostBeforeTax", "TaxationAddress"),
        read=read,
        restated=restated,
        whole_days="to the end",
    )
