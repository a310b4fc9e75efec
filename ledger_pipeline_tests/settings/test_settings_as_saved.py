from datetime import date

import pytest

from ledger_pipeline.core.errors import LedgerError

SETTINGS = """fleet: café
start:\xa02026-01
rates: [{currency: eur, from: 15 Jan 2026, rate: 1.08}]
sources:
\xa0\xa0typed: {kind: Sheet, path: rows.csv, date_order: DMY}
"""


def test_settings_pasted_from_a_page_and_saved_by_notepad(lab):
    lab.write("ledger.yaml", SETTINGS.replace("\n", "\r\n").encode("utf-16"))
    settings = lab.ledger.settings
    assert (settings.fleet, settings.start) == ("café", "2026-01")
    assert settings.rates[0].from_ == date(2026, 1, 15)
    assert settings.sources["typed"].date_order == "dmy"


def test_an_ambiguous_day_in_the_settings_is_refused(lab):
    lab.write("ledger.yaml", SETTINGS.replace("15 Jan 2026", "03/04/2026"))
    with pytest.raises(LedgerError, match=r"line 3: .* could be 2026-04-03 or 2026-03-04"):
        _ = lab.ledger.settings
