"""Synthetic samples: series for Prometheus, and lines for nvidia-smi logs."""

from datetime import UTC, datetime, timedelta

UTIL = "DCGM_FI_DEV_GPU_UTIL"
ENGINE = "DCGM_FI_PROF_GR_ENGINE_ACTIVE"
REQUESTS = "kube_pod_container_resource_requests"
PHASES = ("Pending", "Running", "Succeeded", "Failed", "Unknown")
HEADER = "timestamp, uuid, index, name, utilization.gpu [%], memory.used [MiB]\n"


def epoch(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp())


def series(name, start, minutes, value, step=30, **labels):
    """`value` is a constant, or a function of the minutes since `start`."""
    first = epoch(start)
    return {"__name__": name} | labels, [
        (first + second, value(second / 60) if callable(value) else value)
        for second in range(0, round(minutes * 60), step)
    ]


def gpu(uuid, start, minutes, value, metric=UTIL, **labels):
    device = {"UUID": uuid, "Hostname": "gpu01", "modelName": "NVIDIA A100-SXM4-80GB"}
    return series(metric, start, minutes, value, **device | labels)


def pod(name, start, waits, runs, gpus, *, ends="Succeeded", lingers=30, node="gpu01", **labels):
    """What kube-state-metrics shows of a pod that waits, runs, and then lingers as finished."""
    resource = labels.pop("resource", "nvidia_com_gpu")
    init = labels.pop("init", None)
    own = {"namespace": "vision", "pod": name, "uid": f"{name}-{start}"} | labels
    placed = (datetime.fromisoformat(start) + timedelta(minutes=waits)).isoformat()
    asks = own | {"resource": resource, "unit": "integer"}

    def phase(minute):
        return "Pending" if minute < waits else "Running" if minute < waits + runs else ends

    life = waits + runs + lingers
    found = [
        series(
            "kube_pod_status_phase", start, life, lambda m, p=p: int(phase(m) == p), phase=p, **own
        )
        for p in PHASES
    ]
    found.append(series("kube_pod_created", start, life, epoch(start), **own))
    found.append(
        series("kube_pod_status_scheduled_time", placed, life - waits, epoch(placed), **own)
    )
    wants = [(REQUESTS, f"c{n}", count) for n, count in enumerate(gpus)]
    wants += [("kube_pod_init_container_resource_requests", "init", init)] if init else []
    for metric, container, count in wants:
        found.append(series(metric, start, waits, count, container=container, **asks))
        found.append(
            series(metric, placed, life - waits, count, container=container, node=node, **asks)
        )
    return [one for one in found if one[1]]


def node(name, start, minutes, gpus, step=60, **labels):
    return [
        series("kube_node_labels", start, minutes, 1, step, node=name, **labels),
        series(
            "kube_node_status_allocatable",
            start,
            minutes,
            gpus,
            step,
            node=name,
            resource="nvidia_com_gpu",
        ),
    ]


def log_lines(start, minutes, value, step=10, uuid="GPU-a", index=0):
    """Readings from `start` until just before the minutes are up."""
    lines = []
    for second in range(0, round(minutes * 60), step):
        at = datetime.fromisoformat(start) + timedelta(seconds=second)
        reading = value(second / 60) if callable(value) else value
        shown = reading if isinstance(reading, str) else f"{reading} %"
        lines.append(
            f"{at:%Y/%m/%d %H:%M:%S}.000, {uuid}, {index}, NVIDIA RTX A6000, {shown}, 1 MiB\n"
        )
    return lines
