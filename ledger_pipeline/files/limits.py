"""Sizes far above real use, beyond which an input is refused. docs/files.md lists them."""

MEBIBYTE = 1 << 20

HEAD_BYTES = 256 * 1024
"""How much of a file is looked at to tell its kind and its encoding."""

LINE_BYTES = 16 * MEBIBYTE
"""One line of a bill or a log."""

UNPACKED_BYTES = 256 * 1024 * MEBIBYTE
"""A bill or a log, once unpacked."""

UNPACKED_RATIO = 500
RATIO_FREE_BYTES = 256 * MEBIBYTE
"""Past this size, an archive may unpack to at most `UNPACKED_RATIO` times its own."""

TABLE_BYTES = 64 * MEBIBYTE
"""A sheet, demand file or benchmark file, which is read into memory."""

WORKBOOK_BYTES = 256 * MEBIBYTE
"""The XML inside an xlsx file."""

TABLE_LINE_CHARACTERS = 1_000_000
TABLE_ROWS = 1_048_576
TABLE_COLUMNS = 1_024
CELL_CHARACTERS = 32_767
"""The longest text that a spreadsheet's cell holds."""

ROWS_ABOVE_HEADER = 100
PROBLEMS_SHOWN = 20
