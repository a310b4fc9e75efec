sources:
  - name: evidence
    tables:
      - name: dcgm_device_hours
        description: One row per GPU or MIG instance and UTC hour, with busy seconds by workload.
      - name: kubernetes_pod_hours
        description: One row per pod, GPU resource and UTC hour in which the pod held or awaited it.
      - name: kubernetes_pod_events
        description: When each GPU pod started, and when it succeeded or failed.
      - name: prometheus_hours
        description: >
          One row per UTC hour that Prometheus answered for. An hour without samples is here only
          if gaps are explained, and either it could not have expired or the answer had a warning.
      - name: nvidia_smi_stretches
        description: One row per unbroken run of a device's readings within an hour, in the log's time.
      - name: nvidia_smi_problems
        description: Unreadable lines and unclear overlaps, by log and month.
      - name: nvidia_smi_months
        description: Months that the logs reach into, and months that were read once they were over.

models:
  - name: stg_telemetry__log_quarters
    description: nvidia-smi stretches in UTC, one row per quarter of an hour that they touch.
  - name: stg_telemetry__pod_hours
    description: >
      Pod hours with the request in `units`: whole GPUs, or MIG instances of `mig_profile`. Shares
      are fractions, and an unknown resource or a share of unknown size is null.
