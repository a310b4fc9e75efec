"""Which of the resources that pods ask for are read: GPUs, and all that look like accelerators."""

import re

from ledger_pipeline.core.duck import Connection, literal
from ledger_pipeline.settings.telemetry import GPU_RESOURCES, Kubernetes
from ledger_pipeline.sources.prometheus.series import label_sql
from ledger_pipeline.sources.resources import ACCELERATOR, looks_like_accelerator_sql


def wanted_resources(source: Kubernetes) -> str:
    """A regular expression for Prometheus, which errs wide."""
    declared = _declared(source, are_gpus=True)
    return f"{source.resources}|(?i:.*({ACCELERATOR}).*|{declared})"


def is_gpu_sql(source: Kubernetes, resource: str) -> str:
    return f"regexp_full_match({resource}, {literal(source.resources)})"


def drop_other_resources(db: Connection, source: Kubernetes) -> None:
    """A narrower `resources` leaves out the usual GPUs on purpose."""
    resource = label_sql("resource")
    gpus, others = (_declared(source, are_gpus=are_gpus) for are_gpus in (True, False))
    db.execute(f"""
        update series set role = 'other', labels = '{{}}'
        where not (
            {is_gpu_sql(source, resource)}
            or regexp_full_match({resource}, '{gpus}', 'i')
            or (
                {looks_like_accelerator_sql(f"lower({resource})")}
                and not regexp_full_match({resource}, '{GPU_RESOURCES}|{others}', 'i')
            )
        )
    """)


def _declared(source: Kubernetes, *, are_gpus: bool) -> str:
    """Names in `gpus_per_unit`, as kube-state-metrics spells them. No resource is called `-`."""
    names = [name for name, gpus in (source.gpus_per_unit or {}).items() if bool(gpus) == are_gpus]
    return "|".join(re.sub(r"\W", "_", name, flags=re.ASCII) or "-" for name in names) or "-"
