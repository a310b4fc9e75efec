"""The tables of a Markdown page."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit

from ledger_pipeline.files.cells import Cell, Line
from ledger_pipeline.files.text import tidy

_RULE = re.compile(r"\|? ?:?-+:? ?(\| ?:?-+:? ?)*\|?")
_COMMENT = re.compile(r"(?<!\\)<!--(?:(?!<!--).)*?-->", re.DOTALL)


def page_tables(text: str) -> list[list[Line]]:
    """Each with its header first. Those in code fences are examples, unless there are no others."""
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    rows = [tidy(row) for row in text.split("\n")]
    for index, (above, row) in enumerate(pairwise(rows), 1):
        if "|" in row and _RULE.fullmatch(row):  # People add a column and forget its dashes.
            rows[index] = "|-" * len(_split(above)) + "|"
    return [list(_lines(rows, *span)) for span in _spans(rows, 0, len(rows))]


def _spans(rows: list[str], first: int, end: int) -> list[tuple[int, int]]:
    """From each table's header to the next table or fence."""
    parser = MarkdownIt("zero").enable(["table", "fence"]).disable("inline")
    blocks = [
        (token.type, first + token.map[0], first + token.map[1])
        for token in parser.parse("\n".join(rows[first:end]))
        if token.map and token.type in ("table_open", "fence")
    ]
    starts = [*(start for _, start, _ in blocks), end]
    tables = [(b[1], stop) for b, stop in zip(blocks, starts[1:], strict=True) if b[0] != "fence"]
    return tables or [span for _, start, stop in blocks for span in _spans(rows, start + 1, stop)]


def _lines(rows: list[str], first: int, end: int) -> Iterator[Line]:
    """Markdown drops surplus cells, and rows that a blank line or a remark has parted from their
    table. Here both are kept, so that no figure is lost unnoticed."""
    yield first + 1, _cells(rows[first])
    following = first + 2
    for index, row in enumerate(rows[following:end], following):
        if (row.startswith("|") or (index == following and "|" in row)) and not _RULE.fullmatch(
            row
        ):
            following = index + 1
            yield following, _cells(row)


def _cells(row: str) -> list[Cell]:
    return [_text(cell.strip()) for cell in _split(row)]


def _split(row: str) -> list[str]:
    cells = escapedSplit(row.removeprefix("|"))
    return cells if cells[-1] else cells[:-1]


@cache
def _inline() -> MarkdownIt:
    rules = ["escape", "entity", "backticks", "emphasis", "html_inline"]
    return MarkdownIt("zero", {"html": True}).enable(rules)


def _text(cell: str) -> str:
    """Single stars within a cell stay, as in `2*8*24`; so do links and tags."""
    if not re.search(r"[*_`\\&<]", cell):
        return cell
    tokens = [t for t in _inline().parseInline(cell)[0].children or () if t.content or t.nesting]
    if len(tokens) == 3 and tokens[0].nesting:
        tokens = tokens[1:2]
    parts = (
        " "
        if token.type == "html_inline" and re.fullmatch("<br ?/?>", token.content)
        else token.content or token.markup.replace("**", "")
        for token in tokens
    )
    return tidy("".join(parts))
