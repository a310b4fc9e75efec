import pytest


@pytest.mark.integration
def test_a_commitment_alerts_once_a_review_period_before_it_ends(lab):
    lab.settings(
        """
        fleet: lab
        start: 2026-01
        review_months: 2
        commitments:
          - {name: spring, devices: 8, committed_rate: 2, to: 2026-05-20}
          - {name: ended, devices: 8, committed_rate: 2, to: 2026-02-28}
          - {name: endless, devices: 8, committed_rate: 2}
        """
    )
    raised = [("The commitment spring ends on 2026-05-20",)]
    for day, expected in (("2026-03-19", []), ("2026-03-20", raised), ("2026-04-20", raised)):
        lab.at(day)
        lab.run()
        assert lab.query("select subject from alerts where kind like 'commitment%'") == expected
