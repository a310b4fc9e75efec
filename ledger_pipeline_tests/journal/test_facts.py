from datetime import datetime
from decimal import Decimal

import pytest

from ledger_pipeline.core.duck import connect
from ledger_pipeline.journal import facts
from ledger_pipeline.journal.fact_tables import FactTable

TABLE = FactTable(
    name="t",
    columns={
        "period": "VARCHAR",
        "id": "VARCHAR",
        "progress": "BIGINT",
        "amount": "DECIMAL(38, 18)",
        "at": "TIMESTAMP",
        "parts": "STRUCT(name VARCHAR, seconds DECIMAL(38, 6))[]",
    },
    key=("id",),
    rank="progress",
)
EXACT = Decimal("12345678901234567890.123456789012345678")
AT = datetime(2026, 1, 2, 3, 4, 5, 678901)


@pytest.mark.parametrize("seconds", ["3599.999999", "123456789012345678.000001"])
@pytest.mark.parametrize("limits", [(0, 0, 0, 0), (9, 9, 9, 9), (0, 9, 0, 9), (9, 0, 9, 0)])
def test_the_newest_fact_stands_exactly_however_its_file_is_encoded(
    limits, seconds, tmp_path, monkeypatch
):
    def row(key, progress, period="2026-01"):
        return (
            period,
            key,
            progress,
            EXACT,
            AT,
            [{"name": 'a"b\n{}', "seconds": Decimal(seconds)}],
        )

    offers = [
        ([row("a", 1), row("", 2**62), row(None, 1), row("gone", 1, "2026-02")], "false", 4),
        ([row("a", 2), row("", 1), row(None, 1)], "false", 1),
        ([row("new", 1, "2026-02")], "period = '2026-02'", 2),
        ([row("a", 3), row("new", 1, "2026-02")], "false", 1),
    ]
    files, folder = [], tmp_path / "period=1999-01 [x]"
    folder.mkdir()
    with connect() as db:
        for limit, (rows, replaced, changed) in zip(limits, offers, strict=True):
            monkeypatch.setattr(facts, "MOST_ROWS_AS_TEXT", limit)
            db.execute(f"create or replace table offered ({TABLE.definition()})")
            db.executemany("insert into offered values (?, ?, ?, ?, ?, ?)", rows)
            stored, target = f"({facts.standing_sql(TABLE, files)})", folder / str(len(files))
            assert (
                facts.write_changes(db, TABLE, stored, "offered", replaced, target)["rows"]
                == changed
            )
            files.append(target)
        standing = db.execute(f"from ({facts.standing_sql(TABLE, files)}) order by id").fetchall()
    assert standing == [row("", 2**62), row("a", 3), row("new", 1, "2026-02"), row(None, 1)]
