"""The console's cost table and its report by SKU.

Unlike the export, they come again with larger sums, so they are read as other providers' bills are.
"""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from ledger_pipeline.core.duck import fetch_value, literal
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.cells import Cell
from ledger_pipeline.files.dates import parse_time
from ledger_pipeline.files.numbers import currency_named, parse_number
from ledger_pipeline.files.relation import has_shape
from ledger_pipeline.files.shape import Heading
from ledger_pipeline.sources.bills.layout import Columns, Layout, Reading, Wanted, letters
from ledger_pipeline.sources.bills.lines import TOTALS
from ledger_pipeline.sources.bills.shape import BillShape
from ledger_pipeline.sources.bills.signs import matches
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.gcp.facts import BATCHES
from ledger_pipeline.sources.gcp.skus import SERVICE_PATTERN, candidate_pattern
from ledger_pipeline.sources.stores import list_objects

_UNIT = re.compile(r"\((.{1,4})\)\s*$")
_MONTH = r"regexp_full_match(usage_start::varchar, '\d{4}-\d\d')"


def _read(columns: Columns, wanted: Wanted) -> Reading:
    return Reading(
        is_kept=f"""({matches(candidate_pattern(), "lower(meter)")}
            or {matches(SERVICE_PATTERN, "service")} or {wanted.is_named_in("meter")})
            and line_type is distinct from 'Tax' and meter is not null""",
        billed="cost",
        effective="cost",
        provider="'gcp'",
        is_usage="credit_type is null and lower(coalesce(line_type, 'usage')) = 'usage'",
        labels={
            "account": "account",
            "service": "service",
            "meter": "replace(meter, chr(160), ' ')",
            "operation": "credit_type",
            "status": "status",
            "unit": "unit",
        },
        quantities={"quantity": "quantity"},
        attributes={"account": "payer", "project_name": "project_name"},
        tag=lambda key: "null",
        charge="meter",
        is_invoiced="invoice is not null",
        is_metered="is_metered",
        lacks="""case when cost is null then 'cost' when quantity is null and credit_type is null
            and lower(coalesce(line_type, 'usage')) = 'usage' then 'quantity' end""",
    )


def _restated(columns: Columns, heading: Heading) -> str:
    """A cost table names its invoice above the header. Tax and rounding have no dates."""
    about = {letters(str(row[0])): row[1] for _, row in heading.above if row[1:] and row[1] != ""}
    month, is_final = _invoice_month(about.get("invoicedate", ""))
    first = f"{literal(month)}" if month else "null::varchar"
    unit = _UNIT.search(columns.heading("cost"))
    currency = str(about.get("currency") or (unit and currency_named(unit[1])) or "")
    return f"""
        select * replace (
            {first} as billing_start,
            {first if is_final else "null::varchar"} as invoice,
            {literal(currency) if len(currency) == 3 else "null::varchar"} as currency,
            case when {_MONTH} then usage_start || '-01'
                else coalesce(usage_start::varchar, {first}) end as usage_start,
            case when {_MONTH} then last_day(try_cast(usage_start || '-01' as date))::varchar
                else usage_end::varchar end as usage_end,
            nullif(trim(credit_type), '') as credit_type
        ), not coalesce({_MONTH}, false) as is_metered, {_status(columns, about)} as status
        from written
        where coalesce(usage_start::varchar, meter) is not null
            or ({bool(month)} and line_type not ilike '%total%')
    """


def _invoice_month(cell: Cell) -> tuple[str | None, bool]:
    """An invoice is dated the last day of its month, or just after. An earlier one is not final."""
    with suppress(LedgerError):
        if moment := parse_time(cell):
            month = f"{moment - timedelta(days=15):%Y-%m}"
            return f"{month}-01", f"{moment + timedelta(days=1):%Y-%m}" > month
    return None, False


def _status(columns: Columns, about: dict[str, Cell]) -> str:
    """Whether the costs have credits taken off. The console can leave their lines out."""
    if "credit_type" not in columns:
        return "'after-savings'" if "savings" in columns else "'before-credits'"
    due: Decimal | None = None
    with suppress(LedgerError):
        due = parse_number(about.get("totalamountdue", ""))
    return f"""case when count(nullif(trim(credit_type), '')) over () = 0
        and sum(try_cast(cost as double)) over () > {"null" if due is None else due} + 1
        then 'before-credits' end"""


LAYOUT = Layout(
    kind="gcp-billing",
    title="a cost table or a report by SKU from Google Cloud's console",
    texts={
        "billing_start": (),
        "usage_start": ("Usage start date", "Date", "Month"),
        "usage_end": ("Usage end date",),
        "line_type": ("Cost type",),
        "currency": (),
        "invoice": (),
        "account": ("Project ID",),
        "payer": ("Billing account ID",),
        "project_name": ("Project name",),
        "resource": (),
        "service": ("Service description",),
        "meter": ("SKU description",),
        "credit_type": ("Credit type",),
        "unit": ("Usage unit",),
    },
    amounts={
        "quantity": ("Usage amount",),
        "cost": ("Unrounded subtotal", "Subtotal", "Unrounded cost", "Cost"),
        # A report's last rows have their labels here.
        "savings": ("Other savings", "Promotions and others"),
    },
    required=("usage_start", "meter", "quantity", "unit", "cost"),
    signs=("Unrounded cost", "Credit type", "Project hierarchy", "Unrounded subtotal", "Subtotal"),
    read=_read,
    restated=_restated,
    whole_days="to the day of the end",
    has_any_range=True,
    remedy="download the month's cost table, or the report grouped by date and SKU",
    key=lambda heading: letters(_UNIT.sub("", heading)),
)


def has_downloads(collection: Collection[Any]) -> bool:
    """The first local file speaks for all: the reader that it picks refuses any of the other form."""
    if not collection.source.is_local:
        return False
    first = next((one for one in list_objects(collection) if one.size), None)
    file = first and collection.saved(first.name, Path(first.key))
    shape = BillShape(replace(LAYOUT, required=()), Wanted())
    return bool(file and has_shape(collection.db, file, shape))


def refuse_change_of_form(collection: Collection[Any], *, is_download: bool) -> None:
    """Nothing matches a download's sums with the export's lines, so both would count."""
    window = collection.window
    month = fetch_value(
        collection.db,
        f"select max(period) from {collection.stored(BATCHES if is_download else TOTALS)} "
        "where period between ? and ?",
        [window.first, window.last or "9999-12"],
    )
    if month and not collection.is_restating:
        raise LedgerError(
            f"up to {month} it was read from {'the export' if is_download else 'the console'}, "
            "and the export and the console's downloads cannot be matched. Keep this source as it "
            f"was with `until: {month}`, and add another with `since` for the later months"
        )
