from pathlib import Path

import jinja2
import pytest

from ledger_pipeline.core import duck
from ledger_pipeline.sources.gcp.skus import candidate_pattern

MACROS = Path(__file__).parents[3] / "dbt" / "macros"


def read(descriptions):
    """Role and model for each description, as long as the readers keep its lines at all."""
    texts = ((MACROS / name).read_text("utf-8") for name in ("bill_lines.sql", "gcp_skus.sql"))
    macros = jinja2.Template("".join(texts)).module
    with duck.connect() as db:
        rows = db.execute(
            f"""select sku, {macros.gcp_sku_role("sku")}, {macros.gcp_sku_model("sku")},
                regexp_matches(lower(sku), $pattern)
            from (select unnest($skus) as sku)""",
            {"skus": list(descriptions), "pattern": candidate_pattern()},
        ).fetchall()
    assert not [sku for sku, role, _, is_kept in rows if role and not is_kept]
    return {sku: (role, model) for sku, role, model, _ in rows}


def test_every_published_description_has_its_role_and_model(samples):
    listing = samples.parent / "formats" / "gcp-sku-descriptions.txt"
    rows = [row.split("\t") for row in listing.read_text().splitlines() if row[:1] not in "#"]
    expected = {sku: (role, None if model == "-" else model) for role, model, sku in rows}
    assert len(expected) > 70
    assert read(expected) == expected


def test_irregular_names_are_matched_and_the_two_a100s_kept_apart():
    expected = {
        "H200 141GB GPU running in Iowa": ("hours", "H200"),
        "RTX 6000 96GB running in Iowa": ("hours", "RTX PRO 6000"),
        "NVIDIA TESLA A100 80GB GPU RUNNING IN IOWA": ("hours", "A100 80GB"),
        "Nvidia Tesla A100 GPU attached to Preemptible VMs running in Iowa": ("hours", "A100 40GB"),
        "Sole Tenancy Premium for Nvidia Tesla T4 GPU running in Iowa": ("money", "T4"),
        "Commitment v1: G2 Cpu in Iowa for 1 Year": ("host", None),
    }
    assert read(expected) == expected


@pytest.mark.parametrize(
    ("role", "descriptions"),
    [
        (
            "unknown",
            [
                "Nvidia X100 GPU running in Iowa",
                "Nvidia L40S GPU running in Iowa",
                "A4X Nvidia GB200 (1 gpu slice) running in Iowa",
                "B300 288GB running in Iowa",
                "Tpu-v3 Accelerator USA",
                "TpuV8 running in Iowa",
                "TPU8i running in Iowa",
                "1/2 RTX 6000 96GB running in Iowa",
                "Nvidia H100 80GB GPU telemetry add-on",
            ],
        ),
        (
            None,
            [
                "Networking L4 Internal Load Balancer Forwarding Rule",
                "Gemini text output tokens",
                "Hyperdisk Throughput Capacity",
                "N2 Instance Core running in Iowa",
                "DWS Defined Duration H4D Core running in Iowa",
                "Commitment - dollar based v1: GCE for 1 year",
            ],
        ),
    ],
)
def test_the_unfamiliar_is_flagged_and_the_ordinary_is_not(role, descriptions):
    assert {sku: found for sku, (found, _) in read(descriptions).items()} == dict.fromkeys(
        descriptions, role
    )
