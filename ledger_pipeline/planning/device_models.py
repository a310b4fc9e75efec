"""Which device models a plan counts, and as how much, in demand and in the inventory."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.settings.device_names import meant_by, model_key, ratio_of


@dataclass(frozen=True)
class ModelChoice:
    """One model, or what a device of each model is worth in devices of the one that is priced."""

    model: str | None = None
    ratios: Mapping[str, Decimal] = field(default_factory=dict)
    is_from_settings: bool = False
    """Such ratios were not given for this question, so a lone model needs none."""

    def ratio_of(self, model: str) -> Decimal | None:
        return ratio_of(model, self.ratios)

    def weighs(self, models: Iterable[str]) -> bool:
        """Whether they are all counted by ratio, so that any other model can be too."""
        return bool(self.ratios) and all(self.ratio_of(name) is not None for name in models)

    def weights(self, found: Iterable[str]) -> dict[str, Decimal]:
        """The weight of each model found; 0 for those left out. Unlike devices are never added."""
        models = sorted(set(found))
        missing = [name for name in models if self.ratio_of(name) is None]
        if self.ratios and not missing:
            return {name: self.ratio_of(name) or Decimal(0) for name in models}
        if self.ratios and not (self.is_from_settings and len(models) == 1):
            place = f"`{missing[0]}: N` to `device_ratios`"
            place = place if self.is_from_settings else f"--ratio '{missing[0]}=N'"
            raise LedgerError(
                f"there is no ratio for {', '.join(missing)}. Add {place} from a benchmark; a "
                "ratio of 0 leaves a model out"
            )
        meant = meant_by(self.model, models) if self.model else models
        if len({model_key(name) for name in meant}) > 1:
            raise LedgerError(
                f"there are several device models ({', '.join(meant)}), whose hours cannot "
                f"simply be added. Plan one at a time with --model '{meant[0]}', or give each "
                "a benchmarked ratio with --ratio MODEL=N, or under `device_ratios` in ledger.yaml"
            )
        return {name: Decimal(name in meant) for name in models}
