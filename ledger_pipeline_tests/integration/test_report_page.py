"""`ledger.html` in a real browser, with no network."""

import pytest

from ledger_pipeline_tests.reports import labs

pytestmark = pytest.mark.integration

PHONE, PAPER, DESKTOP = 320, 688, 1280
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.fixture(scope="module")
def address(shared_lab):
    return (labs.build(shared_lab).folder / "reports" / "ledger.html").as_uri()


@pytest.fixture
def page(browser, address):
    """The open page, which must neither ask for anything else nor complain."""
    context, troubles = browser.new_context(offline=True), []
    opened = context.new_page()
    opened.on("request", lambda request: request.url == address or troubles.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        opened.on(event, lambda trouble: troubles.append(str(trouble)))
    opened.goto(address)
    yield opened
    context.close()
    assert not troubles


@pytest.mark.parametrize("width", [PHONE, DESKTOP])
def test_the_page_fits_the_screen_and_leads_with_the_verdict(page, width):
    page.set_viewport_size({"width": width, "height": 640})
    assert page.evaluate(OVERFLOW) == 0
    verdict = page.get_by_text("Verdict: undecided").bounding_box()
    assert verdict["y"] + verdict["height"] < 640
    assert page.get_by_text("Synthetic data").bounding_box()["y"] < verdict["y"]


def test_nothing_is_cut_off_on_paper(page):
    page.emulate_media(media="print")
    page.set_viewport_size({"width": PAPER, "height": 1000})
    assert page.evaluate(OVERFLOW) == 0
    assert not page.locator("#search").is_visible()
    assert page.pdf(format="A4").startswith(b"%PDF")


def test_columns_are_drawn_to_scale_against_the_threshold(page):
    january = page.locator(".chart").first.locator(".column").first
    paid, credits, line = (
        january.locator(name).bounding_box() for name in (".rented", ".credits", ".level")
    )
    assert credits["height"] / paid["height"] == pytest.approx(100 / 318, abs=0.01)
    above_axis = paid["y"] + paid["height"] - line["y"] - line["height"] / 2
    assert above_axis / paid["height"] == pytest.approx(300 / 318, abs=0.01)


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("keep RENTING", ["CDR-0001"]),
        ("cafe grant", ["CDR-0002"]),
        ("review due", ["CDR-0002"]),
        ("<script>", ["CDR-0002"]),
        ("example-cloud", ["CDR-0002", "CDR-0001"]),
        ("nothing like it", []),
    ],
)
def test_decisions_can_be_searched(page, words, found):
    page.fill("#search", words)
    assert [text[:8] for text in page.locator(".decision:visible h3").all_inner_texts()] == found
    assert f"{len(found)} of 2" in page.inner_text("#found")
    page.fill("#search", "")
    assert page.locator(".decision:visible").count() == 2
