import contextlib
import io
from datetime import datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.saved import SavedFile, Spelling
from ledger_pipeline.files.table import read_table

WANTED = {"day": ["Day", "Journée"], "label": [], "amount": []}
CSV = 'Day,Label,Amount\n2026-01-14,"a, b",1.5\n2026-01-15,Total recall,2\n'
PAGE = """# Usage | January

```
| Day | Label | Amount |
|---|---|---|
| 2020-01-01 | an example | 9 |
```

| Other | Table |
|---|---|
| 1 | 2 |

| **Day** | Label | Amount |
|:--|---|--:|
| 2026-01-14 | a, b | 1.5 |
<!-- | 2020-01-01 | struck out | 9 | -->

| 2026-01-15 | `Total recall` | 2 |
| **Total** | | 3.5 |
"""


def workbook():
    book, buffer = Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    for day, label, amount in ((14, "a, b", 0.1 * 15), (15, "Total recall", 2)):
        sheet = book.create_sheet()
        sheet.append(["Day", "Label", "Amount"])
        sheet.append([datetime(2026, 1, day), label, amount])
    book.copy_worksheet(sheet).sheet_state = "hidden"
    book.save(buffer)
    return buffer.getvalue()


@pytest.fixture
def read(tmp_path):
    def table(content, columns=None, **options):
        (tmp_path / "t").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(SavedFile(tmp_path / "t", "t", Spelling(columns)), WANTED, **options)

    return table


SAVED = {
    "plain": CSV,
    "declared": "sep=;\nJOURNEE;label;Amount \n14.01.2026;a, b;1,5\n15.01.2026;Total recall;2\n",
    "tabs": "Amount\tDay\tLabel\n1.5\t2026-01-14\ta, b\n2\t2026-01-15\tTotal recall",
    "pipes": "Day|Label|Amount\n2026-01-14|a, b|1.5|\n2026-01-15|Total recall|2|\n",
    "padded": CSV.replace('"a, b"', ' "a, b" '),
    "title and footer": f'"Usage", January\n\n{CSV},,\nGrand total:,,3.5\nExported by the portal\n',
    "quoted title": f'"Vision" lab usage\n{CSV}',
    "bare total": f"{CSV},,3.5\n",
    "joined": CSV.replace("1.5\n", "1.5\n\ufeffDay,Label,Amount\n"),
    "markdown": PAGE,
    "too few dashes": PAGE.replace("|:--|---|--:|", "|:--|--:|"),
    "workbook": workbook(),
}


@pytest.mark.parametrize("form", SAVED)
def test_each_form_gives_the_same_rows(read, form):
    table = read(SAVED[form])
    assert table.times("day") == [datetime(2026, 1, 14), datetime(2026, 1, 15)]
    assert table.column("label") == ["a, b", "Total recall"]
    assert table.numbers("amount") == [1.5, 2]


def test_rows_keep_their_lines(read):
    assert [row.line for row in read(PAGE).rows] == [15, 18]
    assert [row.line for row in read(CSV.replace("a, b", "a\nb")).rows] == [2, 4]


def test_a_last_row_without_a_day_is_kept_unless_it_is_the_sum(read):
    assert read(f"{CSV},,4\n").numbers("amount") == [1.5, 2, 4]


def test_a_file_without_a_header_takes_declared_columns(read):
    table = read("2026-01-14;a, b, c;1,5\n", columns=["Day", "Label", "Amount"])
    assert table.numbers("amount") == [1.5]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"{CSV}2026-01-16,c", "line 4: the row has 2 cells where the header has 3"),
        (f"{CSV}2026-01-16,c,1,234\n", "line 4: the row has 4 cells"),
        (f'{CSV}2026-01-16,"c', "line 4: a quote is never closed"),
        (f"{CSV}2026-01-16,{'c' * 40_000},1\n", "line 4: a cell is longer than 32,767"),
        ("Day,Label,Amount,amount\n", "line 1: columns 3 and 4 are both headed 'Amount'"),
        ("Title\nDay,Label,Sum\n", "line 2: the header lacks 'amount'; it has 'Day', 'Label'"),
        (f"{CSV}2026-01-16;no commas here;1\n", "line 4: the row has 1 cells"),
        ("2026-01-14,a,1\nDay,Label,Amount\n", "line 1: this row is above the header"),
        (CSV + "," * 1_000_001, "line 4: the line is longer than 1,000,000"),
        (" \n", "the file is empty"),
        (SAVED["workbook"][:-40], "cut short or corrupt"),
    ],
    ids=lambda value: "" if len(value) > 60 else None,
)
def test_refusals(read, content, cause):
    with pytest.raises(LedgerError, match=cause):
        read(content)


@settings(
    max_examples=300,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.sampled_from(list(SAVED)),
    st.integers(0, 8000),
    st.integers(0, 30),
    st.binary(max_size=4) | st.sampled_from([b'"', b"|", b"\n", b",", b"\\", b"\0", b"<!--"]),
)
def test_any_damage_gives_rows_or_a_clear_error(read, form, position, removed, inserted):
    content = SAVED[form] if form == "workbook" else SAVED[form].encode()
    position %= len(content)
    with contextlib.suppress(LedgerError):
        table = read(content[:position] + inserted + content[position + removed :])
        assert len(table.numbers("amount")) == len(table.times("day")) == len(table.rows)
