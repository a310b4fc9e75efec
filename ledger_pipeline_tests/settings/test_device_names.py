from decimal import Decimal

import pytest

from ledger_pipeline.planning.device_models import ModelChoice
from ledger_pipeline.settings.device_names import is_same_model, ratio_of, worth_in


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("A100", "A100 40GB", True),
        ("A100 40 GB", "a100_40gb", True),
        ("NVIDIA A100-SXM4-80GB", "A100 80 GiB", True),
        ("Tesla T4", "NVIDIA T4", True),
        ("GeForce RTX 4090", "NVIDIA 4090", True),
        ("A100 40 GB", "A100 80 GB", False),
        ("A100-40G", "A100 80GB", False),
        ("A100 SXM4", "V100 SXM4", False),
        ("H100 HBM3", "H200 HBM3", False),
        ("H100 PCIe", "H100 SXM5", False),
        ("A100", "A100 1g.5gb", False),
        ("A10", "A100", False),
        ("昇腾", "A100", False),
    ],
)
def test_spellings_of_one_model(one, other, is_same):
    assert is_same_model(one, other) == is_same_model(other, one) == is_same


def test_plans_and_advice_find_the_same_ratio():
    ratios = {"A100 40 GB": Decimal(1), "A100 80 GB": Decimal("1.25"), "Tesla T4": Decimal("0.25")}
    weights = ModelChoice(ratios=ratios).weights(["a100-80gb", "T4"])
    assert weights == {"a100-80gb": 1.25, "T4": 0.25}
    assert (worth_in("a100-80gb", "T4", ratios), ratio_of("A100", ratios)) == (5, None)
    assert ModelChoice("A100").weights(["A100 40GB", "T4"]) == {"A100 40GB": 1, "T4": 0}
