"""A plan and its charts as one page that opens offline and has no scripts."""

from pathlib import Path

import vl_convert
from jinja2 import Environment

from ledger_pipeline.planning.charts import plan_charts
from ledger_pipeline.planning.plan import Plan
from ledger_pipeline.render.passages import Heading, Passage

_TEMPLATE = Path(__file__).with_name("page.html")


def render_page(plan: Plan, passages: list[Passage], currency: str | None, stamp: str) -> str:
    """The charts go after the answer, ahead of the first heading."""
    pictures = [vl_convert.vegalite_to_svg(c.to_dict()) for c in plan_charts(plan, currency)]
    parts = [(type(passage).__name__, passage) for passage in passages]
    cut = next(i for i, passage in enumerate(passages) if isinstance(passage, Heading))
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
        parts=[*parts[:cut], *(("Picture", svg) for svg in pictures), *parts[cut:]], stamp=stamp
    )
