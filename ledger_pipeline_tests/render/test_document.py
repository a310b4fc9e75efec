from decimal import Decimal

import pytest
from markdown_it import MarkdownIt

from ledger_pipeline.render import html, markdown, terminal
from ledger_pipeline.render.display import Money
from ledger_pipeline.render.document import (
    Bullet,
    Document,
    Figure,
    Heading,
    Lines,
    Listing,
    Table,
    Verbatim,
)

ANSWER = Document(
    [
        "Rent.",
        Figure("<svg><text>8</text></svg>", "Cost by size", ".bar { fill: red }"),
        Heading("Costs"),
        Table(["Option", "Cost"], [["rent", "5"], ["buy", "1,200"]]),
        Bullet("One"),
        Bullet("Two"),
        Listing("Files", ["a.csv\nread today"]),
    ],
    title="Plan",
    stamp="Head 3",
)


def everywhere(text):
    table = Table([text], [[text]], title=text, footnote=text)
    parts = [text, Heading(text), Bullet(text), Lines([text, text]), Listing(text, [text]), table]
    return Document([*parts, Figure("", text), Verbatim(text)], text, text)


def test_in_a_terminal():
    assert terminal.write(ANSWER).split("\n\n") == [
        "Rent.",
        "Cost by size",
        "Costs\n=====\nOption    Cost\n──────────────\nrent         5\nbuy      1,200",
        "- One\n- Two",
        "Files\n  a.csv\n    read today",
        "Head 3",
    ]


def test_only_prose_is_wrapped():
    document = Document([Bullet("one two three"), Verbatim("one two three")])
    assert terminal.write(document, 10) == "- one two\n  three\n\none two three"


def test_as_markdown():
    assert markdown.write(ANSWER).split("\n\n") == [
        *("# Plan", "Head 3", "Rent.", "Cost by size", "## Costs"),
        "| Option | Cost |\n| --- | ---: |\n| rent | 5 |\n| buy | 1,200 |",
        "- One\n- Two",
        "Files\n- a.csv read today",
    ]


def test_a_page_carries_its_figure_and_the_reports_style():
    page = html.write(ANSWER)
    assert "<figcaption>Cost by size</figcaption><svg><text>8</text></svg>" in page
    assert ".bar { fill: red }" in page and "--rented:" in page
    assert "<ul>\n<li>One</li>\n<li>Two</li>\n</ul>" in page
    assert '<td class="name">buy</td><td class="n">1,200</td>' in page


@pytest.mark.parametrize("text", ["<b>a</b> | *b* [c](d)", "# a", "- a", "1. a", "---", "```"])
def test_a_users_text_stays_text(text):
    tokens = MarkdownIt().enable("table").parse(markdown.write(everywhere(text)))
    pieces = [piece for token in tokens for piece in token.children or []]
    assert [piece.content for piece in pieces if piece.type != "hardbreak"] == [text] * 14
    assert tokens[-1].content == f"{text}\n"
    assert "<b>" not in html.write(everywhere(text))
    assert terminal.write(everywhere(text)).count(text) == 14


@pytest.mark.parametrize("writer", [terminal, markdown, html])
def test_no_control_character_is_written(writer):
    assert not {"\x1b", "\u202e"} & set(writer.write(everywhere("a\x1b[2J\u202eb")))


def test_money_in_columns_and_rates():
    amounts = [Money(code)(Decimal("-1200.005")) for code in ("USD", "NOK", None)]
    assert amounts == ["-$1,200.01", "-1,200.01 NOK", "-1,200.01"]
    assert Money("USD")(Decimal("-0.001")) == "$0.00"
    assert [Money().rate(Decimal(rate)) for rate in ("3", "0.0525")] == ["3.00", "0.0525"]
