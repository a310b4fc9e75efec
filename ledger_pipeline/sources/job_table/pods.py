"""`kubectl get pods -A -o json` as a job table."""

import re
from collections.abc import Iterable

from ledger_pipeline.core.duck import literal
from ledger_pipeline.files.relation import Relation
from ledger_pipeline.files.shape import Roles
from ledger_pipeline.sources.job_table.shape import JobShape
from ledger_pipeline.sources.resources import NO_NAME, looks_like_accelerator_sql

_AMOUNTS = "map(varchar, varchar)"
_CONTAINERS = (
    f"struct(restartPolicy varchar, resources struct(limits {_AMOUNTS}, requests {_AMOUNTS}))[]"
)
_STATUSES = "struct(state struct(terminated struct(finishedAt varchar)))[]"
_COLUMNS = {
    "kind": "varchar",
    "metadata": f"""struct(uid varchar, name varchar, namespace varchar,
        creationTimestamp varchar, labels {_AMOUNTS})""",
    "spec": f"""struct(nodeName varchar, activeDeadlineSeconds varchar, schedulingGates json[],
        containers {_CONTAINERS}, initContainers {_CONTAINERS})""",
    "status": f"""struct(phase varchar, reason varchar, startTime varchar,
        conditions struct(type varchar, lastTransitionTime varchar)[],
        containerStatuses {_STATUSES}, initContainerStatuses {_STATUSES})""",
}
_ALL = "list_concat(spec.containers, spec.initContainers)"
_WHOLE, _MIG = "('nvidia.com/gpu', 'amd.com/gpu')", "nvidia.com/mig-"
# A container whose end was not seen has none, or that of 1970.
_END = """coalesce(
    list_max([s.state.terminated.finishedAt
        for s in list_concat(status.containerStatuses, status.initContainerStatuses)
        if s.state.terminated.finishedAt > '1971']),
    list_max([c.lastTransitionTime for c in status.conditions
        if c.type in ('Ready', 'DisruptionTarget')]),
    case when regexp_matches(status.reason, '^OutOf|Admission|NodeAffinity') then status.startTime end
)"""


def is_pod_list(head: str) -> bool:
    is_list = re.match(r"\s*\{", head) and re.search(r'"items"\s*:\s*\[', head)
    return bool(is_list and re.search(r'"kind"\s*:\s*"Pod(List)?"', head))


class Pods(JobShape):
    digest = "pods"

    def __init__(self, attributes: Iterable[str] = (), declared: str = NO_NAME) -> None:
        """`declared` is a pattern for the resources that `gpus_per_unit` counts."""
        super().__init__()
        self.labels = [name for name in attributes if name.startswith("tag:")]
        self.declared = declared

    def is_header(self, cells: list[str]) -> bool:
        return cells == list(_COLUMNS)

    def roles(self, headings: list[str]) -> Roles:
        return Roles([], [])

    def mismatch(self, rows: list[list[str]]) -> str:
        return (
            "this is not the output of `kubectl get pods -A -o json`. Any other table needs a "
            "`map` that names its id, devices, start and end"
        )

    def json_columns(self, head: str) -> dict[str, str] | None:
        return _COLUMNS if is_pod_list(head) else None

    def json_list(self, head: str) -> str:
        return "items"

    def fields(self, table: Relation) -> dict[str, str]:
        labels = {name: f"metadata.labels[{literal(name[4:])}]" for name in self.labels}
        return labels | {
            "id": """case when coalesce(kind, 'Pod') = 'Pod'
                then coalesce(metadata.uid, metadata.namespace || '/' || metadata.name) end""",
            "project": "metadata.namespace",
            "namespace": "metadata.namespace",
            "pod": "metadata.name",
            "hosts": "spec.nodeName",
            "limit": "spec.activeDeadlineSeconds",
            "submit": "metadata.creationTimestamp",
            # A pod holds its GPUs while its images are pulled, though it is still Pending.
            "start": "status.startTime",
            "end": f"case when status.phase in ('Succeeded', 'Failed') then {_END} end",
            "state": """case
                when status.phase in ('Succeeded', 'Failed') then status.phase
                when status.startTime is not null or status.phase = 'Running' then 'Running'
                when len(spec.schedulingGates) > 0 then 'Held'
                else 'Pending' end""",
            "gres": self._gres(),
        }

    def _gres(self) -> str:
        names = f"""list_sort(list_distinct(flatten([
            list_concat(map_keys(c.resources.limits), map_keys(c.resources.requests))
            for c in {_ALL}])))"""
        is_wanted = looks_like_accelerator_sql("lower(n)", self.declared)
        held = f"[{{'name': n, 'units': {_units('n')}}} for n in {names} if {is_wanted}]"
        total = f"""list_sum([r.units for r in held
            if r.name in {_WHOLE} or starts_with(r.name, '{_MIG}')])"""
        others = f"""[if(starts_with(r.name, '{_MIG}'), 'gpu:' || r.name[{len(_MIG) + 1}:],
            'unknown:' || lower(r.name)) || '=' || r.units for r in held
            if r.name not in {_WHOLE} and r.units > 0]"""
        return f"""[
            nullif(concat_ws(',', 'gpu=' || nullif({total}, 0),
                nullif(array_to_string({others}, ','), '')), '')
            for held in [{held}]][1]"""


def _units(resource: str) -> str:
    """As Kubernetes reserves: init containers run one by one, but sidecars beside the others."""
    units = f"""try_cast(regexp_extract(coalesce(c.resources.limits[{resource}],
        c.resources.requests[{resource}]), '^\\d+') as bigint)"""
    is_sidecar = "c.restartPolicy is not distinct from 'Always'"
    return f"""greatest(
        coalesce(list_sum([{units} for c in spec.containers]), 0)
            + coalesce(list_sum([{units} for c in spec.initContainers if {is_sidecar}]), 0),
        list_max([{units} for c in spec.initContainers]))"""
