"""The report, a decision's page, the memo and the queue's page in a real browser, offline."""

import pytest

from ledger_pipeline_tests.decisions import records
from ledger_pipeline_tests.reports import labs

pytestmark = pytest.mark.integration

SMALLEST, PHONE, PAPER, DESKTOP = 320, 390, 688, 1280
PAGES = ("ledger.html", "decisions/CDR-0003.html", "memo.html", "queue.html")
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


OFFERS = """
offers:
  - {name: as-is, kind: on-demand, on_demand_rate: 5, model: A100 40GB}
  - {name: year, kind: reservation, committed_rate: 2, term_months: 12, model: A100 40GB}
"""
# Each piece of text that is shown: its size, and its contrast with what lies behind it.
TEXTS = """() => {
    const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
    const linear = (v) => (v /= 255) <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4;
    const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
    const behind = (element) => {
        const colour = channels(getComputedStyle(element).backgroundColor);
        return colour[3] === 0 ? behind(element.parentElement) : colour;
    };
    const speaks = (node) => node.nodeType === Node.TEXT_NODE && node.data.trim();
    return [...document.querySelectorAll("body *")]
        .filter((element) => element.checkVisibility() && [...element.childNodes].some(speaks))
        .map((element) => {
            const style = getComputedStyle(element);
            const ink = light(channels(element instanceof SVGElement ? style.fill : style.color));
            const paper = light(behind(element));
            return {
                text: element.textContent, size: parseFloat(style.fontSize), paper,
                contrast: Math.max(ink / paper, paper / ink),
                inChart: !!element.closest("figure"),
            };
        });
}"""
TABLES = """(tables) => tables.map((table) => [
    table.scrollWidth > table.clientWidth, getComputedStyle(table, "::before").display !== "none",
])"""


@pytest.fixture(scope="module")
def folder(shared_lab):
    lab = labs.build(shared_lab)
    lab.write("ledger.yaml", (lab.folder / "ledger.yaml").read_text() + OFFERS)
    lab.write("benchmark.csv", "synthetic")
    record = records.record(
        id="CDR-0003", title=f"Reserve {labs.HOSTILE}", review_date="2026-12-01"
    )
    record["capacity"]["provider"] = "another-cloud"
    record["evidence"]["demand"] = {"from": "2026-01", "to": "2026-02"}
    record["review_triggers"][0]["below"] = 10
    records.write_page(lab, record, "decisions/CDR-0003.md")
    lab.ok("decision accept CDR-0003")
    lab.ok("report --format html")
    lab.ok("advise", "--page", lab.folder / "reports/memo.html")
    lab.ok("queue", "--devices", "4,8,16", "--page", lab.folder / "reports/queue.html")
    return lab.folder / "reports"


@pytest.fixture
def name():
    return PAGES[0]


@pytest.fixture
def page(browser, folder, name):
    """The open page, which must neither ask for anything else nor complain."""
    context, troubles = browser.new_context(offline=True), []
    opened = context.new_page()
    opened.on(
        "request", lambda request: request.is_navigation_request() or troubles.append(request.url)
    )
    for event in ("console", "pageerror", "dialog"):
        opened.on(event, lambda trouble: troubles.append(str(trouble)))
    opened.goto((folder / name).as_uri())
    yield opened
    context.close()
    assert not troubles


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize("width", [PHONE, DESKTOP])
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_every_page_can_be_read(page, width, theme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=theme)
    page.evaluate(
        "new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))"
    )
    assert page.evaluate(OVERFLOW) == 0
    texts = page.evaluate(TEXTS)
    assert (texts[0]["paper"] < 0.2) == (theme == "dark")
    assert [text for text in texts if text["contrast"] < 4.5] == []
    assert [text for text in texts if text["size"] < (12 if text["inChart"] else 10)] == []
    tables = page.eval_on_selector_all(".scroll", TABLES)
    assert tables and all(is_cut == has_cue for is_cut, has_cue in tables)
    shown = page.inner_text("body")
    assert "synthetic data" in shown.lower() and "`" not in shown and "≥ <" not in shown


def test_a_card_leads_to_its_decisions_page(page):
    page.get_by_text("CDR-0003 on one page").click()
    assert page.inner_text("h1") == f"CDR-0003: Reserve {labs.HOSTILE}"


@pytest.mark.parametrize("width", [SMALLEST, DESKTOP])
def test_the_page_fits_the_screen_and_leads_with_the_verdict(page, width):
    page.set_viewport_size({"width": width, "height": 640})
    assert page.evaluate(OVERFLOW) == 0
    verdict = page.get_by_text("Verdict: undecided").bounding_box()
    assert verdict["y"] + verdict["height"] < 640
    assert page.get_by_text("Synthetic data").bounding_box()["y"] < verdict["y"]


@pytest.mark.parametrize("name", PAGES)
def test_paper_is_white_and_nothing_is_cut_off(page):
    page.emulate_media(media="print", color_scheme="dark")
    assert page.evaluate(TEXTS)[0]["paper"] > 1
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
        ("fired, review due", ["CDR-0002"]),
        ("<script>", ["CDR-0002", "CDR-0003"]),
        ("example-cloud", ["CDR-0002", "CDR-0001"]),
        ("nothing like it", []),
    ],
)
def test_decisions_can_be_searched(page, words, found):
    page.fill("#search", words)
    assert [text[:8] for text in page.locator(".decision:visible h3").all_inner_texts()] == found
    assert f"{len(found)} of 3" in page.inner_text("#found")
    page.fill("#search", "")
    assert page.locator(".decision:visible").count() == 3
