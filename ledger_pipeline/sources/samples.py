"""How long a reading holds. Times here are milliseconds since 1970, so that sums are exact."""

MINUTE = 60_000
HOUR = 60 * MINUTE
DAY = 24 * HOUR

FULLY_BUSY = 1_000_000
"""Readings are whole millionths."""


def longest_hold_sql(interval: str, max_gap_seconds: int | None) -> str:
    """The longest gap between readings that is not a hole, given their usual `interval`.

    Readings further apart than about an hour are not a sampling loop, and show no interval.
    """
    if max_gap_seconds:
        return str(max_gap_seconds * 1000)
    usual = f"case when {interval} <= {65 * MINUTE} then {interval} end"
    return f"greatest({5 * MINUTE}, {usual} * 5 // 2)"


def pieces_sql(readings: str, step: int) -> str:
    """Cut readings, which have `moment` and `held`, at each multiple of `step`.

    Adds `slot` (the multiple), `piece_start` and `piece_length`. A reading that holds for no time
    still gives one piece.
    """
    return f"""
        select
            *,
            greatest(moment, slot) as piece_start,
            least(moment + held, slot + {step}) - piece_start as piece_length
        from (
            select *, moment // {step} * {step} as slot from {readings}
            union all
            select *, unnest(range(moment // {step} * {step} + {step}, moment + held, {step}))
            from {readings}
            where moment % {step} + held > {step}
        )
    """


def seconds_sql(amount: str, per_second: int = 1000) -> str:
    """A whole number of small units as decimal seconds, without passing through a double."""
    return f"(({amount})::decimal(28, 0) * {1 / per_second:.9f})::decimal(18, 6)"


def month_sql(moment: str) -> str:
    return f"strftime(epoch_ms({moment}), '%Y-%m')"
