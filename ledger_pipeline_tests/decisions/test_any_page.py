"""Whatever is typed into a page gives a comparison or faults, never a traceback."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ledger_pipeline.decisions.checks import check_figures, check_record
from ledger_pipeline.decisions.comparison import compare
from ledger_pipeline.decisions.comparison_text import comparison_parts
from ledger_pipeline.decisions.index import summarise
from ledger_pipeline.decisions.pages import parse_page
from ledger_pipeline.decisions.record import Record
from ledger_pipeline.decisions.traces import Trace
from ledger_pipeline.render.display import Money
from ledger_pipeline_tests.decisions.records import PURCHASE, QUOTE, option, page_text, record

OPTIONS = [
    option("buy", "dedicated", **PURCHASE, quote=QUOTE, cost_of_capital="8%"),
    option("optimise", "software-reduction", reduction="0.1", shipped=False),
]
TEXT = page_text(record(options=record()["options"] + OPTIONS, owned_devices=1))
PLACES = [place for place in parse_page(TEXT, "page").document.lines if place]
VALUES = [None, "", "0", "-1", "1e-9", "999999999", "9e14", "1e999", "nan", "sNaN%", "yes", "é"]
VALUES += ["9999-12-31", "2999-12", [], {}, ["1", None], [["1"]], {"from": ["x"]}, [{"name": {}}]]


def try_value(place, value):
    page = parse_page(TEXT, "page")
    holder = page.data
    for step in place[:-1]:
        holder = holder[step]
    if value is None:
        del holder[place[-1]]
    else:
        holder[place[-1]] = value
    assert summarise(page, None)["file"] == "page"
    for check in (check_record, check_figures):
        checked, faults = check(page.document)
        assert (checked is None) == bool(faults)
        if checked:
            assert comparison_parts(compare(checked, Trace()), date(2026, 1, 5), Money())
        if isinstance(checked, Record):
            assert Record.from_terms(checked.as_terms()) == checked


@pytest.mark.integration
@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from(PLACES), st.sampled_from(VALUES))
def test_any_value_anywhere(place, value):
    try_value(place, value)
