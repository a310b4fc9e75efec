"""What the same synthetic lines come to as the settings change."""

import pytest

from ledger_pipeline_tests.sources.gcp.exports import daily, jsonl, line
from ledger_pipeline_tests.sources.gcp.ledgers import by, from_files, reconciled, states

X100 = "Nvidia X100 GPU running in Americas"


def run(lab, lines, keys="", more=""):
    from_files(lab, keys, more)
    lab.write("extracts/export.jsonl", jsonl(lines))
    return lab.run()


@pytest.mark.integration
def test_an_unknown_accelerator_is_named_with_its_spend_until_it_is_declared(lab):
    lines = [line("2026-03-02T00:00", X100, 8, 77), *daily("2026-03", 1, 31)]
    outcome = run(lab, lines)
    assert X100 in outcome.text and "77" in outcome.text
    assert states(lab)["2026-03"] == "incomplete"
    from_files(lab, more="accelerators: [{instance_type: Nvidia X100, model: X100, count: 1}]")
    lab.run()
    assert by(lab, "device_model") == {"X100": (8, 77)}
    assert states(lab)["2026-03"] == "closed"


@pytest.mark.integration
def test_a_declared_name_is_found_however_ordinary_it_looks(lab):
    lines = [line("2026-03-02T00:00", "Wafer (half) running in Iowa", 8, 5)]
    run(lab, lines)
    declared = "accelerators: [{instance_type: Wafer (half), model: W1, count: 0.5}]"
    from_files(lab, more=declared)
    lab.run()
    assert by(lab, "device_model") == {"W1": (4, 5)}
    assert reconciled(lab) == [("2026-03", 1, 5, 5, 0)]


@pytest.mark.integration
def test_asking_for_a_label_later_divides_the_same_usage(lab):
    lines = [
        line("2026-03-02T00:00", hours=2, cost=6, labels={"team": "speech"}),
        line("2026-03-02T00:00", project_labels={"team": "maps"}),
    ]
    run(lab, lines)
    assert by(lab, "project") == {"vision": (3, 9)}
    from_files(lab, "project_from: 'tag:Team'")
    lab.run()
    assert by(lab, "project") == {"speech": (2, 6), "maps": (1, 3)}


@pytest.mark.integration
def test_the_public_samples_give_their_totals(lab, samples):
    lab.at("2026-05-20")
    lab.settings(f"""
        fleet: samples
        start: 2020-11
        sources:
          standard: {{kind: gcp-billing, path: '{samples}/cloud/gcp-standard-flattened.csv'}}
          detailed: {{kind: gcp-billing, path: '{samples}/cloud/gcp-detailed-flattened.csv'}}
    """)
    lab.run("--through 2022-08")
    assert reconciled(lab) == [("2020-11", 25, 0, 0, 0), ("2022-08", 9, 0.000012, 0, 0.000012)]
    assert by(lab, "project") == {}
