"""The three pictures of a plan."""

from decimal import Decimal
from math import ceil

import altair as alt
import numpy as np
import vl_convert

from ledger_pipeline.planning.costs import Holding
from ledger_pipeline.planning.plan import Plan
from ledger_pipeline.render.display import devices, figure
from ledger_pipeline.render.document import Figure

Picture = alt.LayerChart | alt.FacetChart

_POINTS = 240
_INK = "#1f2933"
_LAYER_COLOURS = {
    "already committed": "#616e7c",
    "already owned": "#9aa5b1",
    "owned": "#0072b2",
    "reserved": "#009e73",
    "on demand": "#e69f00",
}
_CASE_COLOURS = {"low": "#d55e00", "base": _INK, "high": "#56b4e9"}


def plan_figures(plan: Plan, currency: str | None) -> list[Figure]:
    """Drawn here as SVG, so that the page needs no script."""
    return [Figure(vl_convert.vegalite_to_svg(c.to_dict())) for c in plan_charts(plan, currency)]


def plan_charts(plan: Plan, currency: str | None) -> list[Picture]:
    unit = f" ({currency})" if currency else ""
    charts = [load_duration(plan), cost_against_size(plan, unit), cumulative_cash(plan, unit)]
    return [
        chart.properties(width=620, height=260)
        .configure_view(stroke=None)
        .configure_title(anchor="start", fontSize=15, subtitleColor="#52606d", offset=14)
        .configure_axis(gridColor="#eef0f2", labelFontSize=11, titleFontWeight="normal")
        .configure_legend(orient="bottom", title=None, labelFontSize=12)
        for chart in charts
        if chart is not None
    ]


def _chart(rows: list[dict]) -> alt.Chart:
    return alt.Chart(alt.Data(values=rows))


def _colour(field: str, palette: dict[str, str], used: list[str]) -> alt.Color:
    names = [name for name in palette if name in used]
    return alt.Color(f"{field}:N", scale=alt.Scale(domain=names, range=[palette[n] for n in names]))


def load_duration(plan: Plan) -> Picture:
    shares = np.linspace(0, 1, _POINTS)
    levels = np.quantile(plan.curve.levels, 1 - shares, method="nearest")
    held = {
        "already committed": plan.bills.committed_devices,
        "already owned": plan.inventory.devices,
    }
    held |= {layer.contract.name: layer.devices for layer in plan.best.layers}
    bands, marks, bottom = [], [], 0.0
    for name, size in [*held.items(), ("on demand", None)]:
        top = float("inf") if size is None else bottom + float(size)
        if top == bottom:
            continue
        bands += [
            {"share": share, "layer": name, "low": bottom, "high": max(bottom, min(level, top))}
            for share, level in zip(shares.tolist(), levels.tolist(), strict=True)
        ]
        if size:
            marks.append({"high": top, "label": f"{name}: {figure(size)}"})
        bottom = top
    y = alt.Y("high:Q", title="Devices")
    areas = _chart(bands).mark_area(opacity=0.75, interpolate="step-after")
    lines = _chart(marks).encode(y=y)
    return alt.layer(
        areas.encode(
            x=alt.X("share:Q", title="Share of hours, busiest first", axis=alt.Axis(format="%")),
            y=y.stack(None),
            y2="low:Q",
            color=_colour("layer", _LAYER_COLOURS, [str(band["layer"]) for band in bands]),
        ),
        lines.mark_rule(color=_INK, strokeDash=[5, 3]),
        lines.mark_text(align="left", x="width", dx=6, color=_INK).encode(text="label:N"),
        title=alt.Title(
            "Load-duration curve, with the best commitment",
            subtitle="White space under a dashed line is capacity that is paid for and idle.",
        ),
    )


def cost_against_size(plan: Plan, unit: str) -> Picture:
    question, step = plan.question, plan.question.node_size
    largest = ceil(max(plan.curve.peak, question.devices or 0, 1) * Decimal("1.1") / step)
    sizes = {round(n) * step for n in np.linspace(0, largest, _POINTS).tolist()}
    sizes |= {layer.devices for layer in plan.best.layers}

    def point(layers: list[Holding], label: str = "") -> dict:
        size = sum(layer.devices for layer in layers)
        cost = float(question.cost(plan.curve, layers).cost)
        label = f"{label}: {figure(Decimal(size))}"
        return {"size": float(size), "cost": cost, "layer": layers[0].contract.name, "label": label}

    curves = [point([Holding(o, Decimal(size))]) for o in question.offers for size in sorted(sizes)]
    is_mix = sum(1 for layer in plan.best.layers if layer.devices) > 1
    best = _chart([point(plan.best.layers, "best mix" if is_mix else "best")])
    asked = [Holding(question.offers[0], question.devices)] if question.devices else []
    proposed = _chart([point(asked, "proposed")] if asked else [])
    renting = _chart([{"cost": float(plan.best.result.on_demand_cost)}])
    x = alt.X("size:Q", title="Devices committed", axis=alt.Axis(tickMinStep=1, format=",.0f"))
    costs = alt.Scale(zero=False, padding=26, nice=False)
    y = alt.Y("cost:Q", title=f"Cost over the hours replayed{unit}", scale=costs)
    colour = _colour("layer", _LAYER_COLOURS, [offer.name for offer in question.offers])
    return alt.layer(
        renting.mark_rule(color=_LAYER_COLOURS["on demand"], strokeDash=[5, 3]).encode(y=y),
        _chart(curves).mark_line().encode(x=x, y=y, color=colour),
        best.mark_point(filled=True, size=70, color=_INK, opacity=1).encode(x=x, y=y),
        best.mark_text(dy=14).encode(x=x, y=y, text="label:N"),
        proposed.mark_point(size=110, color=_INK, opacity=1).encode(x=x, y=y),
        proposed.mark_text(dy=-14, align="right").encode(x=x, y=y, text="label:N"),
        title=alt.Title(
            "Cost against size",
            subtitle="One way to commit, with the rest on demand. Dashed: all on demand.",
        ),
    )


def cumulative_cash(plan: Plan, unit: str) -> Picture | None:
    """Only a purchase has a price to pay back."""
    proposal, purchase = plan.proposal, plan.question.purchase
    if not (proposal and purchase and proposal.price):
        return None
    life, price = float(purchase.life_years * 12), float(proposal.price)
    cash = {name: case.cash for name, case in proposal.cases.items() if case.cash}
    rows = [
        {"month": month, "cash": float(flow.net_per_month) * month - price, "demand": name}
        for name, flow in cash.items()
        for month in (0, life)
    ]
    paybacks = [
        {"month": float(flow.payback_months), "cash": 0, "demand": name}
        for name, flow in cash.items()
        if flow.payback_months is not None
    ]
    x = alt.X("month:Q", title="Months after the purchase", scale=alt.Scale(nice=False))
    y = alt.Y("cash:Q", title=f"Cash against renting{unit}")
    colour = _colour("demand", _CASE_COLOURS, list(cash))
    when = "; ".join(
        f"{name} demand "
        + (f"{figure(flow.payback_months, 1)} months" if flow.payback_months else "not in its life")
        for name, flow in cash.items()
    )
    return alt.layer(
        _chart([{"cash": 0}]).mark_rule(color="#9aa5b1").encode(y=y),
        _chart(rows).mark_line().encode(x=x, y=y, color=colour),
        _chart(paybacks).mark_point(filled=True, size=70, opacity=1).encode(x=x, y=y, color=colour),
        title=alt.Title(
            f"Cumulative cash from buying {devices(proposal.layer.devices)}",
            subtitle=f"Payback, before salvage: {when}.",
        ),
    )
