"""The metrics that the ledger measures itself. Any other comes from `observe`."""

import re

MONTHLY = {
    "device_hours": "Owned plus rented device-hours in a closed month.",
    "forecast_error": "abs(device_hours - demand_cases.base) / demand_cases.base.",
    "owned_hours": "Device-hours on owned nodes in a closed month.",
    "rented_hours": "Device-hours on rented nodes in a closed month.",
    "rented_spend": "What rented devices cost in a closed month, after credits.",
    "credits": "Promotional credits used in a closed month.",
    "idle_hours": "Reserved device-hours that were paid for and lapsed in a closed month.",
    "queued_hours": "Device-hours that eligible jobs spent waiting in a closed month.",
    "running_count": "The purchase trigger's count of months in a row.",
    "row_count": "Ledger rows in a closed month.",
}
DAILY = {
    "jobs_started": "Jobs that started on a UTC day, over all sources.",
    "jobs_completed": "Jobs that completed on a UTC day, over all sources.",
    "jobs_failed": "Jobs that failed on a UTC day, over all sources.",
    "queue_delay_p50_seconds": "The median wait of a day's jobs, on the slowest source.",
    "queue_delay_p95_seconds": "The 95th percentile wait of a day's jobs, on the slowest source.",
}
BUILT_IN = MONTHLY | DAILY


def metric_name(text: str) -> str:
    """The one spelling of a metric or event, so that `Provider change` finds `provider_change`."""
    name = re.sub(r"[\s-]+", "_", text.strip().lower())
    if not re.fullmatch(r"\w[\w./%@]{0,99}", name):
        raise ValueError(f"{text!r} is not a name; use up to 100 letters, digits and underscores")
    return name


def is_work_rate(metric: str) -> bool:
    """Whether twice as much of it means half as many hours for the same work."""
    counts_work = not re.search(r"cost|spend|price|usd|eur|kwh|energy|fail|error", metric)
    return counts_work and metric.endswith(("_per_gpu_hour", "_per_device_hour"))
