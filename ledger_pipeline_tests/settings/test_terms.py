import pytest

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.settings.load import load_settings, load_terms

BASE = "fleet: lab\nstart: 2026-01\n"
TERMS = """\
offers: [{name: year, kind: Reservation, committed_rate: 1.90, term_months: 12}]
commitments: [{name: spring, devices: 8, committed_rate: 2.05, from: 2026-03-01}]
outlook: [{from: 2027-03-01, scale: 50%}]
device_ratios: {A100 40GB: 1, T4: 0.15}
review_months: 6
"""


def saved(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    return tmp_path / name


def test_terms_are_no_part_of_what_is_journalled(tmp_path):
    bare = load_settings(saved(tmp_path, "a.yaml", BASE)).figure_settings()
    assert load_settings(saved(tmp_path, "b.yaml", BASE + TERMS)).figure_settings() == bare
    assert "offers" not in bare


def test_a_file_replaces_offers_but_adds_to_what_is_signed(tmp_path):
    settings = load_settings(saved(tmp_path, "ledger.yaml", BASE + TERMS))
    text = "offers: []\ncommitments: [{name: autumn, devices: 4, committed_rate: 2}]"
    terms = load_terms(saved(tmp_path, "terms.yaml", text), settings)
    assert (terms.offers, terms.review_months) == ([], 6)
    assert [held.name for held in terms.commitments] == ["spring", "autumn"]


@pytest.mark.parametrize(
    ("key", "item", "expected"),
    [
        ("offers", "name: a, kind: reservation, term_months: 1", "`offers[1].committed_rate`"),
        ("offers", "name: a, kind: reservation, committed_rate: 1", "`offers[1].term_months`"),
        ("offers", "name: a, kind: on-demand", "`offers[1].on_demand_rate`"),
        ("offers", "name: a, kind: on-demand, on_demand_rate: 1, price: 1", "`offers[1].price`"),
        ("offers", "name: a, kind: dedicated, price: 9", "`offers[1].life_years`"),
        ("offers", "name: a, kind: dedicated, prize: 9", "Did you mean `price`?"),
        (
            "commitments",
            "name: a, devices: 1, committed_rate: 1, from: 2026-02-01, to: 2026-01-31",
            "`commitments[1].to`: it ends on 2026-01-31",
        ),
        ("outlook", "from: 2026-02-01", "`add_devices` or `scale`"),
    ],
)
def test_a_fault_names_its_key_and_line_in_either_file(tmp_path, key, item, expected):
    text = f"{key}:\n  - {{{item}}}\n"
    for load, content, line in ((load_terms, text, 2), (load_settings, BASE + text, 4)):
        with pytest.raises(LedgerError) as raised:
            load(saved(tmp_path, "some.yaml", content))
        assert f"line {line}: " in str(raised.value)
        assert expected in str(raised.value)
