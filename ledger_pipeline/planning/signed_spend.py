"""What commitments that begin or end do to a forecast of spend, which goes by recent prices."""

from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd

from ledger_pipeline.forecast.outlook import Outlook
from ledger_pipeline.forecast.projection import Estimate
from ledger_pipeline.planning.advice.futures import Futures, Strand
from ledger_pipeline.planning.advice.pools import Situation
from ledger_pipeline.planning.costs import DAY, cost_of_month
from ledger_pipeline.planning.replay import LoadCurve
from ledger_pipeline.planning.signed import holdings_of


def spend_changes(situation: Situation, outlook: Outlook, months: list[str]) -> np.ndarray | None:
    """For each month: its hours, with the outlook, under the commitments of its own days, less
    its plain hours under those of the last known day. None if a price or a model is unknown."""
    signed, change = situation.standing.known_commitments, np.zeros(len(months))
    if situation.unplaced(signed):
        return None
    for model in outlook.strands:
        usage, own = situation.rented.get(model), replace(outlook, only=model)
        its = situation.signed_for(model, signed) if model else []
        held = holdings_of(its)
        strand = Strand(model, 1, usage)
        plain = (
            strand.projection.months(months)
            if strand.projection
            else [Estimate(0, 0, 0)] * len(months)
        )
        ahead = own.applied(plain, months, "rented_hours")
        if not any(month.base for month in (*plain, *ahead)) and model not in situation.models:
            continue
        price = situation.rate(model) if model in situation.models else own.price(model)
        if not price or any(one.committed_rate is None for one in its):
            return None
        last = (outlook.known_until or situation.day) - DAY
        recent = [replace(h, starts_on=None, ends_on=None) for h in held if h.holds_on(last)]
        shape, rate = LoadCurve.of(pd.Series(Futures([strand]).shapes[0])), Decimal(str(price))
        for place, month in enumerate(months):
            will, was = (
                cost_of_month(month, Decimal(hours[place].base), holdings, rate, shape).rent
                for hours, holdings in ((ahead, held), (plain, recent))
            )
            change[place] += float(will - was)
    return change
