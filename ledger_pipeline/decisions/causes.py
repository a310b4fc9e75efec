"""Which inputs of a decision have changed, and what each alone does to its monthly cost."""

from dataclasses import dataclass
from decimal import Decimal

from ledger_pipeline.decisions.comparison import Comparison, cents
from ledger_pipeline.decisions.dossier import assumed
from ledger_pipeline.decisions.findings import Findings
from ledger_pipeline.decisions.grounding import grounded_as
from ledger_pipeline.decisions.metrics import is_work_rate
from ledger_pipeline.decisions.options import PRICE_KEYS, Option
from ledger_pipeline.decisions.record import Record
from ledger_pipeline.decisions.shapes import Shape
from ledger_pipeline.decisions.traces import Trace
from ledger_pipeline.render.display import figure, percent
from ledger_pipeline.settings.terms import ZERO

_NOTICEABLE = Decimal("0.01")
"""A share of hours, or of a price paid, that is more than rounding."""
_MOST_WORKLOADS_NAMED = 4


@dataclass(frozen=True)
class Cause:
    name: str
    is_changed: bool | None
    """None where nothing shows either way."""
    account: str
    effect: Decimal | None = None
    """On the chosen option's cost in a month of the base case, all else as it was."""


def causes(found: Findings) -> list[Cause]:
    return [rule(found) for rule in (_demand, _mix, _benchmark, _price, _constraints)]


def _effect(
    found: Findings,
    *,
    hours: Decimal | None = None,
    option: Option | None = None,
    shape: Shape | None = None,
) -> Decimal:
    then = found.original
    chosen, base = then.figures.chosen_option, then.figures.base_hours
    month, now = then.months_of(chosen)[0], Comparison(then.figures, shape or then.shape)
    after = now.cost(option or chosen, base if hours is None else hours, month)
    return cents(after.total) - cents(then.cost(chosen, base, month).total)


def _demand(found: Findings) -> Cause:
    then, now = found.original.figures.base_hours, found.record.base_hours
    if now == then and not found.recent.monthly_hours:
        return Cause("demand", None, "No closed month shows it.")
    account = f"The base case was {figure(then, 1)} device-hours a month, and is {figure(now, 1)}."
    return Cause("demand", now != then, account, _effect(found, hours=now))


def _workloads(trace: Trace) -> dict[str, tuple[Decimal, Decimal]]:
    """Each workload's share of the hours, and the price paid for one of its hours."""
    rows = trace.rows("workloads")
    total = sum(Decimal(row["device_hours"]) for row in rows)
    return {
        f"{row['project']} ({row['purpose']})": (hours / total, Decimal(row["spend"]) / hours)
        for row in rows
        if (hours := Decimal(row["device_hours"]))
    }


def _mix(found: Findings) -> Cause:
    """The mix reaches the cost through the hourly shape. Without one, it is priced at what each
    workload's hours cost."""
    then, now = _workloads(found.original.shape.trace), _workloads(found.recent)
    if not (then and now):
        return Cause("workload mix", None, "The ledger's rows do not show both sides.")
    shares = {n: (then.get(n, (ZERO,))[0], now.get(n, (ZERO,))[0]) for n in sorted(then | now)}
    moved = [name for name, (old, new) in shares.items() if abs(new - old) >= _NOTICEABLE]
    moved.sort(key=lambda name: -abs(shares[name][1] - shares[name][0]))
    account = "; ".join(
        f"{name} from {percent(shares[name][0])} to {percent(shares[name][1])} of the hours"
        for name in moved[:_MOST_WORKLOADS_NAMED]
    )
    account = f"{account or 'Each workload has the same share of the hours'}."
    shape = Shape.of(found.original.figures, grounded_as(found.original.shape.trace, found.recent))
    if shape.hourly is not None and found.original.shape.hourly is not None:
        effect = _effect(found, shape=shape)
        account += " The effect is that of today's hourly shape."
        return Cause("workload mix", bool(moved or effect), account, effect)
    prices = now | then
    per_hour = sum(((new - old) * prices[name][1] for name, (old, new) in shares.items()), ZERO)
    effect = cents(per_hour * found.original.figures.base_hours) if moved else ZERO
    account += " The effect is at the prices that each workload paid." * bool(moved)
    return Cause("workload mix", bool(moved), account, effect)


def _benchmark(found: Findings) -> Cause:
    record = found.decision.original
    observed = {row["trigger_name"]: row["observed"] for row in found.readings}
    known = [
        (trigger.metric, trigger.baseline, value)
        for trigger in record.review_triggers
        if trigger.metric and trigger.baseline and (value := observed.get(trigger.name)) is not None
    ]
    if not known:
        return Cause("benchmark rate", None, "No metric with a baseline has been observed.")
    account = "; ".join(f"{m} from {figure(old, 4)} to {figure(new, 4)}" for m, old, new in known)
    is_changed = any(old != new for _, old, new in known)
    rates = [old / new for metric, old, new in known if is_work_rate(metric) and min(old, new) > 0]
    if not rates:
        account += ". Only work per GPU-hour can be turned into a cost."
        return Cause("benchmark rate", is_changed, account, None if is_changed else ZERO)
    hours = record.base_hours * rates[0]
    account += f". The same work would take {figure(hours, 1)} hours a month."
    return Cause("benchmark rate", is_changed, account, _effect(found, hours=hours))


def _price(found: Findings) -> Cause:
    before = {option.name: option for option in found.decision.original.available}
    parts = [
        f"{option.name}: {key} from {_amount(old)} to {_amount(new)}"
        for option in found.record.available
        if option.name in before
        for key in (*PRICE_KEYS[option.kind or "on-demand"], "extra_per_month", "lead_weeks")
        if (old := getattr(before[option.name], key)) != (new := getattr(option, key))
    ]
    chosen = found.record.chosen_option
    effect = None if chosen.unavailable else _effect(found, option=chosen)
    is_changed = bool(parts)
    account = f"{'; '.join(parts) or 'No price in the record has been restated'}."
    then, now = found.original.shape.trace.price_paid, found.recent.price_paid
    if then and now is not None:
        account += (
            f" The price paid for a rented hour was {figure(then, 4)}, and is {figure(now, 4)}."
        )
        if not parts and abs(now / then - 1) >= _NOTICEABLE:
            # The average also moves with the mix, and with the decision itself taking effect.
            account += " To cost a new price, give it in this review's front matter."
            is_changed, effect = True, None
    return Cause("price", is_changed, account, effect)


def _amount(value: Decimal | int | bool | None) -> str:
    return (
        str(value).lower()
        if value is None or isinstance(value, bool)
        else figure(Decimal(value), 4)
    )


def _limits(record: Record) -> dict[str, str]:
    limits = {a.name: assumed(a) for a in record.assumptions if a.kind == "constraint"}
    limits |= {f"the option {o.name}": "ruled out" for o in record.options if o.unavailable}
    return limits | {"owned_devices": figure(record.owned_devices or ZERO)}


def _constraints(found: Findings) -> Cause:
    original = found.decision.original
    then, now = _limits(original), _limits(found.record)
    parts = [
        f"{name} was {then.get(name, 'free')}, and is {now.get(name, 'free')}"
        for name in then | now
        if then.get(name) != now.get(name)
    ]
    fired = {row["trigger_name"] for row in found.readings if row["verdict"] == "fired"}
    parts += [
        f"{item.name} expired on {item.expires}"
        for item in found.record.assumptions
        if item.kind == "constraint" and f"expires:{item.name}" in fired
    ]
    peak, planned = found.recent.peak, original.capacity.simultaneous_accelerators
    if peak is not None and peak > planned:
        parts.append(f"up to {figure(peak)} devices ran at once, against {figure(planned)} planned")
    counted = {one.name for one in found.original.commitments}
    signed = ", ".join(one.name for one in found.current.commitments if one.name not in counted)
    also = f" Today's costs also count {signed}; no effect here includes that." * bool(signed)
    if not parts:
        account = f"None was restated, exceeded or has expired.{also}"
        return Cause("constraints", bool(signed), account, None if signed else ZERO)
    is_lost = bool(found.record.chosen_option.unavailable)
    shape = Shape.of(found.record, found.original.shape.trace)
    effect = _effect(found, option=original.status_quo if is_lost else None, shape=shape)
    fallback = " The effect is that of falling back on the status quo." * is_lost
    return Cause("constraints", True, f"{'; '.join(parts)}.{fallback}{also}", effect)
