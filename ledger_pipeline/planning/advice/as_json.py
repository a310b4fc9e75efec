"""The advice for programs, and as evidence."""

from dataclasses import asdict
from decimal import Decimal
from typing import Any

from ledger_pipeline.planning.advice.answer import Advice
from ledger_pipeline.planning.advice.choices import Outcome
from ledger_pipeline.planning.advice.queues import queue_sentences, queues_json
from ledger_pipeline.planning.advice.wording import Wording, by_shape
from ledger_pipeline.planning.costs import Holding
from ledger_pipeline.render.display import rounded


def advice_json(words: Wording) -> dict[str, Any]:
    advice = words.advice
    now, record = advice.status_quo, advice.track_record
    replayed = (
        {k: _cents(v) if isinstance(v, float) else v for k, v in asdict(record).items()}
        if record
        else {}
    )
    return {
        "on": advice.situation.day,
        "message": " ".join([words.headline, *words.what_would_change_it()]),
        "sign_now": [_line(advice, held) for held in advice.outcome.holdings],
        **_figures(advice, advice.outcome),
        "saving_per_month_as_forecast": _cents(advice.as_forecast.per_month),
        "paid_per_month": _cents(now.paid),
        "modelled_per_month": _cents(now.modelled),
        "gap_reasons": now.gap_reasons,
        "review_on": advice.review_on,
        "alternatives": [
            *(_alternative(advice, one) for one in advice.alternatives),
            *_moves(advice),
        ],
        "track_record": {"reviews": 0} | replayed | {"message": words.track_record},
        "trigger": advice.situation.licence.as_json(),
        "queues": queues_json(advice.situation, words.currency),
        "notes": [
            *queue_sentences(advice.situation, words.currency),
            *words.what_would_change_it(),
            *words.better_unsigned(),
            *[words.carrying_on] * bool(now.gap_reasons),
            *words.notes(),
        ],
    }


def _cents(amount: float | Decimal | None) -> Decimal | None:
    return None if amount is None else rounded(amount, 2)


def _line(advice: Advice, held: Holding) -> dict[str, Any]:
    offer = advice.offer_of(held)
    return {
        "offer": offer.name,
        "kind": offer.kind,
        "model": offer.model or advice.choices_of(held).pool.model,
        "devices": held.devices,
        "from": held.starts_on,
        "to": held.ends_on,
        "due_on_signing": _cents(held.outlay),
        "cost_if_idle": _cents(held.cost_if_idle),
        "is_hypothetical": bool(offer.quote_fault(advice.situation.day)),
    }


def _figures(advice: Advice, outcome: Outcome) -> dict[str, Any]:
    shapes = (None, None) if advice.has_hours or not outcome.holdings else by_shape(outcome)
    return {
        "expected_saving": _cents(outcome.expected),
        "saving_low": _cents(outcome.range[0]),
        "saving_high": _cents(outcome.range[1]),
        "saving_per_month": _cents(outcome.per_month),
        "saving_if_burstiest": _cents(shapes[0]),
        "saving_if_steadiest": _cents(shapes[1]),
        "loss_probability": rounded(outcome.loss_probability, 2),
    }


def _alternative(advice: Advice, outcome: Outcome) -> dict[str, Any]:
    lines = [_line(advice, held) for held in outcome.holdings]
    return {
        "offer": " + ".join(line["offer"] for line in lines),
        "kind": lines[0]["kind"] if len(lines) == 1 else "combination",
        "devices": sum(line["devices"] for line in lines),
        "sign": lines,
        "is_licensed": advice.is_licensed(outcome),
        **_figures(advice, outcome),
    }


def _moves(advice: Advice) -> list[dict[str, Any]]:
    return [
        {
            "offer": f"move to {move.owned_model}",
            "kind": "move",
            "devices": rounded(move.idle_devices, 2),
            "sign": [],
            "is_licensed": True,
            "saving_per_month": _cents(move.saving_per_month),
        }
        for move in advice.moves
        if move.saving_per_month >= 1
    ]
