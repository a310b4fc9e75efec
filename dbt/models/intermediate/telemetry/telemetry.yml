models:
  - name: int_telemetry__seconds
    description: >
      Seconds read, busy and held, from every kind of telemetry, per source, UTC day, host, model,
      MIG profile and workload.
  - name: int_telemetry__device_days
    description: >
      Seconds read, busy and held in whole devices, per source, UTC day, host, model and workload,
      with the node class and model that the inventory gives.
  - name: int_telemetry__hours
    description: One row per source and UTC hour on record, with how much of it samples show.
  - name: int_telemetry__usage
    description: >
      Daily usage: wall-clock hours from Kubernetes, device-busy hours from DCGM and nvidia-smi.
      A day without busy time has no row.
  - name: int_telemetry__coverage
    description: Whether samples span each month, or explained gaps fill it.
  - name: int_telemetry__sampling_notices
    description: >
      Notices of samples that are unusable, incomplete, too far apart or patchy.
  - name: int_telemetry__notices
    description: What telemetry could not measure, and busy time that no row carries.
  - name: int_telemetry__demand
    description: Devices held and awaited by pods, per UTC hour and model.
  - name: int_telemetry__operations
    description: GPU pods started, succeeded and failed per UTC day, and their wait for a node.

unit_tests:
  - name: shares_are_fractions_and_slices_keep_their_profile
    model: stg_telemetry__pod_hours
    given:
      - input: source('settings', 'sources')
        rows: [{source: k8s, options: "{}"}]
      - input: source('evidence', 'kubernetes_pod_hours')
        format: csv
        rows: |
          source,host,resource,requested,product,replicas
          k8s,whole,nvidia_com_gpu,2,NVIDIA-A100,1
          k8s,mixed,nvidia_com_mig_1g_5gb,7,NVIDIA-A100,1
          k8s,single,nvidia_com_gpu,1,NVIDIA-A30-MIG-2g.12gb,1
          k8s,sliced,nvidia_com_gpu,1,Tesla-T4-SHARED,10
          k8s,unknown,nvidia_com_gpu,1,Tesla-T4-SHARED,
    expect:
      format: csv
      rows: |
        host,device_model,units,mig_profile
        whole,NVIDIA-A100,2,
        mixed,NVIDIA-A100,7,nvidia_com_mig_1g_5gb
        single,NVIDIA-A30,1,NVIDIA-A30-MIG-2g.12gb
        sliced,Tesla-T4,0.1,
        unknown,Tesla-T4,,

  - name: samples_must_reach_the_end_of_the_month_and_nearly_fill_it
    model: int_telemetry__coverage
    given:
      - input: source('settings', 'sources')
        rows:
          - {source: restarted, kind: dcgm, options: "{}"}
          - {source: holed, kind: dcgm, options: "{}"}
          - {source: unfinished, kind: dcgm, options: "{}"}
      - input: source('evidence', 'nvidia_smi_months')
        rows: []
      - input: ref('int_telemetry__hours')
        format: sql
        rows: |
          select source, hour_at, 3600 as seen_seconds, true as has_gpus
          from range(timestamp '2026-02-01', timestamp '2026-03-01', to_hours(1)) as hours (hour_at)
          cross join (values
              ('restarted', '2026-02-10 00:00', '2026-02-10 02:00'),
              ('holed', '2026-02-10 00:00', '2026-02-10 08:00'),
              ('unfinished', '2026-02-28 21:00', '2026-02-28 23:00')
          ) as holes (source, first_at, last_at)
          where hour_at not between first_at::timestamp and last_at::timestamp
    expect:
      rows:
        - {source: restarted, month: 2026-02, is_covered: true}
        - {source: holed, month: 2026-02, is_covered: false}
        - {source: unfinished, month: 2026-02, is_covered: false}

  - name: the_bill_that_pays_for_a_cluster_carries_its_busy_time
    model: int_observers
    given:
      - input: source('settings', 'sources')
        rows: [{source: aws}, {source: k8s, billed_by: aws}, {source: gpus, observes: k8s}]
    expect:
      rows: [{source: gpus, carrier: aws}]

  - name: busy_time_follows_its_project_onto_the_bill_that_pays_for_the_cluster
    model: int_busy_shares
    given:
      - input: ref('int_observers')
        format: sql
        rows: select 'gpus' as source, 'aws' as carrier
      - input: ref('int_busy_carriers')
        format: sql
        rows: |
          select *, 'aws' as source, date '2026-01-10' as usage_date, null::varchar as family
          from (values (1, 'nlp', 10::bigint), (2, 'vision', 30)) as held (row_id, project, wall_hours)
      - input: ref('int_usage_attributed')
        format: csv
        rows: |
          source,usage_date,project,purpose,busy_hours
          gpus,2026-01-10,nlp,unclassified,5
          gpus,2026-01-10,gone,unclassified,1
          gpus,2026-01-10,vision,untied,3
    expect:
      rows: [{row_id: 1, busy_hours: 6}, {row_id: 2, busy_hours: 3}]
