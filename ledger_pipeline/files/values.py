"""Numbers and dates as people spell them.

A column settles its own convention: `decimal_mark_of` and `date_order_of` look at all its values,
and the parsers then read each one. Errors name no place; the caller adds it.
"""

from ledger_pipeline.files.cells import Cell, is_blank
from ledger_pipeline.files.dates import DateOrder, date_order_of, parse_time
from ledger_pipeline.files.numbers import DecimalMark, currency_of, decimal_mark_of, parse_number

__all__ = [
    "Cell",
    "DateOrder",
    "DecimalMark",
    "currency_of",
    "date_order_of",
    "decimal_mark_of",
    "is_blank",
    "parse_number",
    "parse_time",
]
