import contextlib
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.dates import date_order_of, parse_time
from ledger_pipeline.files.numbers import currency_of, decimal_mark_of, parse_number

seeded = settings(max_examples=200, derandomize=True, deadline=None)


@pytest.mark.parametrize(
    ("text", "value", "currency"),
    [
        ("$1,234.50", "1234.5", "$"),
        ("1.234,50 €", "1234.5", "EUR"),
        ("1\u202f234,5", "1234.5", None),
        ("CHF 1'234.50", "1234.5", "CHF"),
        ("₹1,23,456", "123456", "INR"),
        ("$5 USD", "5", "USD"),
        ("(12)", "-12", None),
        ("$(12.00)", "-12", "$"),
        ("−3", "-3", None),
        ("12-", "-12", None),
        ("1,5E+3", "1500", None),
        ("0.125", "0.125", None),
        ("1234,567", "1234.567", None),
        ("$ -", "0", "$"),
    ],
)
def test_spellings_of_a_number(text, value, currency):
    assert (parse_number(text), currency_of(text)) == (Decimal(value), currency)


@pytest.mark.parametrize(
    "text",
    ["1,23,4", "1.2.3", "12 34", "5%", "5k", "5 hrs", "10²", "(5", "--5", "inf", "1e99", "$"],
)
def test_what_is_not_a_number(text):
    with pytest.raises(LedgerError, match=r"not a number|too large"):
        parse_number(text, ".")


@pytest.mark.parametrize(
    ("column", "delimiter", "first"),
    [
        (["1.234"], ",", "1.234"),
        (["1,234"], ",", "1234"),
        (["1,234"], ";", "1.234"),
        (["1.234 €"], ";", "1234"),
        (["$1,234"], None, "1234"),
        (["1.234", "2,5"], ",", "1234"),
        (["1,234", "2.5"], ";", "1234"),
    ],
)
def test_a_column_settles_its_decimal_mark(column, delimiter, first):
    assert parse_number(column[0], decimal_mark_of(column, delimiter)) == Decimal(first)


@pytest.mark.parametrize(
    ("column", "delimiter"),
    [(["1,234"], "\t"), (["1.234"], ";"), (["1.234 €"], ","), (["1,234", "2.5", "2,5"], ",")],
)
def test_an_open_decimal_mark_names_its_setting(column, delimiter):
    with pytest.raises(LedgerError, match=r"could be 1\.234 or 1234; set `decimal_mark"):
        parse_number(column[0], decimal_mark_of(column, delimiter))


@seeded
@given(st.decimals(-(10**9), 10**9, places=2), st.sampled_from([",.", ".,", "\xa0,", "'."]))
def test_a_formatted_amount_reads_back(amount, marks):
    assert parse_number(f"{amount:,}".translate(str.maketrans(",.", marks))) == amount


@pytest.mark.parametrize(
    "text",
    [
        *("2026-01-31", "2026/1/31", "20260131", "31/01/2026", "1/31/26", "31.1.2026", "46053"),
        *("31-Jan-26", "Saturday, January 31st, 2026", "31 janvier 2026", "31 de enero de 2026"),
        *("Sat 31/01/2026", "2026年1月31日", Decimal(46053)),
    ],
)
def test_spellings_of_a_day(text):
    assert parse_time(text) == datetime(2026, 1, 31)


@pytest.mark.parametrize(
    "text",
    [
        *("2026-01-31T15:00:00Z", "2026-01-31 15:00:00 UTC", "2026-01-31T20:30:00+0530"),
        *("1/31/2026 7:00 AM PST", "Sat, 31 Jan 2026 16:00:00 GMT+1", "1769871600000"),
    ],
)
def test_spellings_of_a_moment(text):
    assert parse_time(text) == datetime(2026, 1, 31, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    ("column", "month"),
    [(["03/04/2026", "13/04/2026"], 4), (["03/04/2026", "4/13/2026"], 3), (["03.04.2026"], 4)],
)
def test_a_column_settles_its_date_order(column, month):
    assert parse_time(column[0], date_order_of(column)).month == month


@pytest.mark.parametrize(
    ("text", "order", "cause"),
    [
        ("03/04/2026", None, "could be 2026-04-03 or 2026-03-04; set `date_order"),
        ("04/13/2026", "dmy", "does not fit the date order"),
        ("2026-02-30", None, "not a date"),
        ("Jan 2026", None, "not a date"),
        ("32 Mar 26", None, "not a date"),
        ("Mon 14 2026", None, "not a date"),
        ("2026", None, "not a date"),
        ("0026-01-31", None, "year 26"),
        ("2026-01-31 10:00 CST", None, "several meanings"),
    ],
)
def test_a_date_is_never_guessed(text, order, cause):
    with pytest.raises(LedgerError, match=cause):
        parse_time(text, order)


@seeded
@given(
    st.lists(
        st.sampled_from([*"0139.,/-+:( )TZe$٣", "2026", "Jan", "pm", "12/31/2026", "24:00"])
        | st.characters(),
        max_size=8,
    ).map("".join)
)
def test_any_text_gives_a_value_or_a_clear_error(text):
    with contextlib.suppress(LedgerError):
        assert abs(parse_number(text, decimal_mark_of([text])) or 0) < 10**15
    with contextlib.suppress(LedgerError):
        assert 1970 <= (parse_time(text, date_order_of([text])) or datetime(1970, 1, 1)).year < 3000
