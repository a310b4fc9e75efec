"""The answer of `queue` for programs."""

from dataclasses import asdict
from decimal import Decimal
from typing import Any

from ledger_pipeline.planning.queue.answer import Size
from ledger_pipeline.planning.queue.wording import QueueWording
from ledger_pipeline.render.display import rounded


def queue_json(words: QueueWording) -> dict[str, Any]:
    answer, study = words.answer, words.answer.study
    cluster, mean, p95 = study.cluster, study.mean_scale, study.p95_scale
    calibration = {
        "devices": study.size_then,
        "months": cluster.months_at_last_size,
        "ratio": mean.ratio,
        "p95_ratio": p95.ratio,
        "observed_mean_wait_seconds": mean.observed,
        "replayed_mean_wait_seconds": mean.replayed,
        "observed_p95_wait_seconds": p95.observed,
        "replayed_p95_wait_seconds": p95.replayed,
    }
    return {
        "on": cluster.day,
        "message": " ".join(words.verdict()),
        "source": cluster.source,
        "model": cluster.model,
        "months": cluster.months,
        "months_left_out": cluster.months_left_out,
        "jobs_left_out": study.workload.left_out,
        "observed": _tidy(asdict(study.observed)),
        "sizes": [_size(answer.sizes[devices]) for devices in answer.asked],
        "calibration": _tidy(calibration),
        "target_p95_hours": answer.question.target_p95_hours,
        "node_size": answer.node_size,
        "smallest_size": answer.smallest,
        "at_smallest_size": _size(answer.sizes[answer.smallest]) if answer.smallest else None,
        "at_todays_size": _size(answer.sizes[study.size_today]),
        "on_demand_rate": answer.prices.on_demand_rate,
        "notes": list(words.notes()),
    }


def _size(size: Size) -> dict[str, Any]:
    more = {
        "scaled_mean_wait_seconds": size.scaled_mean,
        "scaled_p95_wait_seconds": size.scaled_p95,
        "offer": size.addition and size.addition.offer,
        "added_cost_per_month": _cents(size.added_cost),
        "overflow_jobs": size.overflow and size.overflow.jobs,
        "overflow_hours_per_month": size.overflow and size.overflow.device_hours_per_month,
        "overflow_cost_per_month": _cents(size.overflow_cost),
    }
    return _tidy(asdict(size.replayed) | more)


def _cents(amount: Decimal | None) -> Decimal | None:
    return None if amount is None else rounded(amount, 2)


def _tidy(figures: dict[str, Any]) -> dict[str, Any]:
    return {key: rounded(v, 6) if isinstance(v, float) else v for key, v in figures.items()}
