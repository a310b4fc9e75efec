models:
  - name: hourly_demand
    description: One row per UTC hour, source and model with devices held or queued.
    data_tests:
      - grain:
          name: hourly_demand_grain
          description: No two rows share `hour_at`, `source` and `device_model`.
          arguments: {columns: [hour_at, source, device_model]}
    columns:
      - {name: hour_at, data_type: timestamp, description: The start of the UTC hour.}
      - {name: source, data_type: varchar, description: "{{ doc('source') }}"}
      - {name: ownership, data_type: varchar, description: "{{ doc('ownership') }}"}
      - {name: device_model, data_type: varchar, description: "{{ doc('device_model') }}"}
      - name: mean_devices
        data_type: decimal(18,9)
        description: The mean number of devices held, which is the hour's device-hours.
      - name: peak_devices
        data_type: decimal(18,9)
        description: The most devices held at once; null if the source cannot tell.
      - name: queued_devices
        data_type: decimal(18,9)
        description: The mean number of devices waited for; null if the source shows no queue.

  - name: daily_operations
    description: One row per UTC day and source, with GPU jobs started and failed, and queue delays.
    data_tests:
      - grain:
          name: daily_operations_grain
          description: No two rows share `usage_date` and `source`.
          arguments: {columns: [usage_date, source]}
    columns:
      - {name: usage_date, data_type: date, description: "{{ doc('usage_date') }}"}
      - {name: source, data_type: varchar, description: "{{ doc('source') }}"}
      - {name: jobs_started, data_type: bigint, description: "{{ doc('jobs_started') }}"}
      - {name: jobs_completed, data_type: bigint, description: "{{ doc('jobs_completed') }}"}
      - {name: jobs_failed, data_type: bigint, description: "{{ doc('jobs_failed') }}"}
      - name: queue_delay_p50_seconds
        data_type: decimal(18,3)
        description: The median wait of the jobs that started, from when each became eligible.
      - name: queue_delay_p95_seconds
        data_type: decimal(18,3)
        description: The 95th percentile of those waits.

  - name: inventory_utilisation
    description: >-
      One row per settled month and inventory class, with hours held and busy of those available. A
      line that sat idle while others of its class ran has its own row, with `idle_node` set.
    data_tests:
      - grain:
          name: inventory_utilisation_grain
          description: No two rows share `month`, `source`, `node_class` and `idle_node`.
          arguments: {columns: [month, source, node_class, idle_node]}
    columns:
      - {name: month, data_type: varchar, description: "{{ doc('month') }}"}
      - name: source
        data_type: varchar
        description: The source that reports these nodes; null if their rows are typed.
      - {name: node_class, data_type: varchar, description: "{{ doc('node_class') }}"}
      - {name: devices, data_type: "decimal(38,9)", description: "{{ doc('devices') }}"}
      - name: available_hours
        data_type: decimal(38,9)
        description: The devices times the hours in the month.
      - name: held_hours
        data_type: decimal(38,9)
        description: Wall-clock hours used; null unless every row has them.
      - name: busy_hours
        data_type: decimal(38,9)
        description: Device-busy hours used; null unless every row has them.
      - {name: held_share, data_type: double, description: "{{ doc('held_share') }}"}
      - {name: busy_share, data_type: double, description: "{{ doc('busy_share') }}"}
      - name: is_covered
        data_type: boolean
        description: Its source covers the month, or need not.
      - name: idle_node
        data_type: varchar
        description: >-
          The mark of a line of the inventory that sat idle; null for the rest of its class.
      - name: device_model
        data_type: varchar
        description: The models that the inventory gives, joined by commas.
      - name: hosts
        data_type: varchar
        description: The hosts that the inventory gives, joined by commas.

  - name: monthly_operations
    description: >-
      One row per month, with the whole fleet's utilisation, jobs and worst daily queue delay.
    data_tests:
      - grain:
          name: monthly_operations_grain
          description: No two rows share `month`.
          arguments: {columns: [month]}
    columns:
      - {name: month, data_type: varchar, description: "{{ doc('month') }}"}
      - name: held_share
        data_type: double
        description: Hours held, as a share of the inventory's; null unless all of it is covered.
      - name: busy_share
        data_type: double
        description: Hours busy, as a share of the hours held that have both clocks.
      - {name: jobs_completed, data_type: hugeint, description: "{{ doc('jobs_completed') }}"}
      - {name: jobs_failed, data_type: hugeint, description: "{{ doc('jobs_failed') }}"}
      - name: queue_delay_p95_seconds
        data_type: decimal(18,3)
        description: The highest 95th percentile wait of any day and source.

  - name: source_operations
    description: >-
      One row per source and month, with utilisation beside completed work, failures and queue
      delay.
    data_tests:
      - grain:
          name: source_operations_grain
          description: No two rows share `source` and `month`.
          arguments: {columns: [source, month]}
    columns:
      - {name: source, data_type: varchar, description: "{{ doc('source') }}"}
      - {name: month, data_type: varchar, description: "{{ doc('month') }}"}
      - name: state
        data_type: varchar
        description: "`open`, `closed` or `incomplete`, for this source alone."
      - {name: devices, data_type: "decimal(38,9)", description: "{{ doc('devices') }}"}
      - {name: held_share, data_type: double, description: "{{ doc('held_share') }}"}
      - {name: busy_share, data_type: double, description: "{{ doc('busy_share') }}"}
      - {name: jobs_started, data_type: hugeint, description: "{{ doc('jobs_started') }}"}
      - {name: jobs_completed, data_type: hugeint, description: "{{ doc('jobs_completed') }}"}
      - {name: jobs_failed, data_type: hugeint, description: "{{ doc('jobs_failed') }}"}
      - name: usual_delay_seconds
        data_type: decimal(18,3)
        description: The median of its days' median waits.
      - name: worst_delay_seconds
        data_type: decimal(18,3)
        description: The highest of its days' 95th percentile waits.
      - {name: queued_hours, data_type: "decimal(38,9)", description: "{{ doc('queued_hours') }}"}
