import pytest

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline_tests.inputs import configure, sheet

BUDGETS = """budgets:
  - {project: P, per_month: 300}
  - {per_month: 900, since: 2026-03}
  - {project: misspelt, per_month: 1}
"""


@pytest.mark.integration
def test_a_budget_alerts_once_on_its_pace_and_once_when_passed(lab):
    def told(day, *april):
        lab.write("rows.csv", sheet(("2026-01-09", 1, 1000), ("2026-02-09", 1, 300), *april))
        lab.at(day)
        lab.run()
        found = lab.query("select subject from alerts where kind = 'over-budget' order by all")
        return [subject.removeprefix("The project P ") for (subject,) in found]

    configure(lab, "typed", extra=BUDGETS)
    # 120 in ten days comes to 360 in thirty.
    first = ["is on pace to pass its budget for 2026-04", "is over its budget for 2026-01"]
    assert told("2026-04-11", ("2026-04-02", 1, 120)) == first
    found = lab.ok("status --json").json["budgets"]
    assert [(one["spend"], one["at_this_pace"], one["verdict"]) for one in found[2:]] == [
        *[(300, None, "within"), (0, None, "unknown")],
        *[(None, None, "unknown")] * 3,
        *[(120, 360, "heading-over"), (120, 360, "within-so-far"), (0, None, "unknown")],
    ]
    shown = " ".join(lab.ok("status").out.split())
    assert "2026-04 P $300 $120 $360 heading over" in shown
    assert "No row has the project misspelt" in shown
    later = told("2026-04-12", ("2026-04-02", 1, 120), ("2026-04-12", 1, 181))
    assert later == [*first, "is over its budget for 2026-04"]


def test_budgets_bear_on_no_row_and_may_not_overlap(lab):
    configure(lab, "typed")
    without = lab.ledger.settings.figure_settings()
    configure(lab, "typed", extra="budgets: {per_month: 5}")
    assert lab.ledger.settings.budgets[0].per_month == 5
    assert lab.ledger.settings.figure_settings() == without
    configure(lab, "typed", extra=BUDGETS + "  - {per_month: 5, until: 2026-03}")
    with pytest.raises(LedgerError, match="the fleet has a budget already"):
        _ = lab.ledger.settings
