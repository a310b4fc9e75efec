"""Two sources may not read the same series."""

import pytest

from ledger_pipeline.core.errors import LedgerError


@pytest.mark.parametrize("kind", ["dcgm", "kubernetes"])
def test_the_same_series_are_refused_unless_in_other_months(lab, kind):
    def sources(other):
        lab.settings(f"""
            fleet: test
            start: 2026-01
            sources:
              one: {{kind: {kind}, url: "http://127.0.0.1:9", selector: 'a="1",b="2"', until: 2026-02}}
              two: {{kind: {kind}, url: "http://127.0.0.1:9/", {other}}}
        """)
        return list(lab.ledger.settings.sources)

    with pytest.raises(LedgerError, match="same selector as 'one'"):
        sources("""selector: '{b="2", a="1"}'""")
    assert sources("""selector: 'a="1",b="3"'""") == ["one", "two"]
    assert sources("""selector: 'a="1",b="2"', since: 2026-03""") == ["one", "two"]
