models:
  - name: commitment_claims
    description: >
      Commitments as bills and decisions tell of them, so one may be here twice. The table
      `commitments` has each once, with those of the settings.
  - name: bill_classes
    description: >
      The lines that look like an accelerator's, and their cost, per bill, month of usage and class.
  - name: on_demand_prices
    description: >
      Hours and cost per month, bill, model and `basis`: lines bought `on-demand`, the `list` price,
      or the `mean` of lines that do not say.
  - name: ledger_entries
    description: One row per usage entry in the journal. A reversal negates the amounts of its entry.
    columns:
      - {name: entry_id, description: "`E`, the commit's number, a dot and the place in the commit."}
      - {name: reverses, description: The entry that this one cancels.}
  - name: ledger_rows
    description: One row per entry that still stands.
    columns:
      - {name: entry_id, data_tests: [unique]}
      - {name: device_hours, description: "Wall-clock hours where known, else device-busy hours."}
      - {name: idle_hours, description: Hours reserved and paid for but unused. They are not demand.}
      - {name: spend, description: "Amortized, after discounts and credits, without tax. Owned is 0."}
      - {name: credits, description: "Promotional credits already taken off the spend, as a positive amount."}
      - {name: is_reconstructed, description: First recorded more than 45 days after its date.}
  - name: monthly_rollup
    description: One row per month from the start. The figures of a month that is not closed are floors.
    columns:
      - {name: state, description: "`open`, `closed` or `incomplete`."}
      - {name: queued_hours, description: Device-hours that eligible jobs waited; null if no source shows a queue.}
      - {name: running_count, description: The longest run of months at or above any threshold.}
      - {name: row_count, description: "0 means that nothing is known, not that nothing ran."}
      - {name: is_assumed, description: "A rental's end is assumed, so its figures are no floors."}
      - {name: portable_notes, description: "The notes without a bill's own names, which give away device models."}
  - name: source_coverage
    description: One row per source and month that it owes, with whether it covers the month.
    columns:
      - {name: is_assumed, description: "Its figures may be too high, so the trigger leaves them out."}
  - name: trigger_counts
    description: One row per settled month and threshold, with the figure, the bound and the count.
    columns:
      - {name: possible_count, description: The count if every month that is not fully known had qualified.}
  - name: trigger_evaluations
    description: One row per month that is not open, with the verdict of the trigger then in force.
    columns:
      - {name: verdict, description: "`fired`, `not-fired`, `undecided` or `no-trigger`."}
      - {name: count_verdict, description: "The verdict from the counts alone, without a serving commitment."}
      - {name: backtest_verdict, description: What the latest trigger would have said of a month before it.}
  - name: trigger_history
    description: One row per purchase trigger committed.
  - name: trigger_status
    description: One row, with the verdict as it stands today.
  - name: hourly_demand
    description: One row per UTC hour, source and model with devices held or queued.
  - name: daily_operations
    description: One row per UTC day and source, with GPU jobs started and failed, and queue delays.
  - name: bill_reconciliation
    description: One row per source, billing period and currency, split into accelerator and other lines.
  - name: inventory_utilisation
    description: >
      One row per settled month and inventory class, with hours held and busy of those available.
      A line that sat idle while others of its class ran has its own row, with `idle_node` set.
  - name: ledger_lines
    description: >
      One row per line of the portable ledger. Typed rows stay as they are; the rest are summed by
      month, so that the number of lines does not follow the ledger's size.
  - name: ledger_corrections
    description: One row per month, source and commit that reversed something, with what it changed.
  - name: monthly_clocks
    description: One row per month with rows, and its hours by the clocks that measured them.
    columns:
      - {name: held_hours, description: Wall-clock hours of the rows that have both clocks.}
      - {name: busy_hours, description: Device-busy hours of those rows.}
  - name: monthly_operations
    description: One row per month, with the whole fleet's utilisation, jobs and worst daily queue delay.
    columns:
      - {name: held_share, description: Of the inventory's hours; null unless all of it is covered.}
      - {name: busy_share, description: Of the hours held that have both clocks.}
  - name: source_operations
    description: One row per source and month, with utilisation beside completed work, failures and queue delay.
    columns:
      - {name: busy_share, description: Of the inventory's hours.}
  - name: source_totals
    description: One row per source and month with rows or hourly demand.
    columns:
      - {name: hourly_hours, description: The device-hours that `hourly_demand` shows.}
  - name: trigger_firings
    description: One row per unbroken run of months in which the purchase trigger's count had fired.
  - name: ledger_settings
    description: One row, with the journalled settings that reports need.

unit_tests:
  - name: each_threshold_counts_apart_and_an_unknown_month_is_only_possible
    model: trigger_counts
    given:
      - input: ref('int_month_totals')
        rows:
          - {month: 2026-01, state: closed, rented_spend: 300}
          - {month: 2026-02, state: incomplete, rented_spend: 300}
          - {month: 2026-03, state: incomplete, rented_spend: 10}
          - {month: 2026-04, state: closed, rented_spend: 299.99}
          - {month: 2026-05, state: open, rented_spend: 900}
      - input: ref('stg_journal__triggers')
        rows:
          - {trigger_seq: 1, first_month: 2026-01, months_needed: 3, rented_spend_threshold: 300, device_hours_threshold: 1}
      - {input: "ref('source_coverage')", rows: []}
      - input: ref('ledger_rows')
        rows:
          - {usage_date: 2026-01-05, device_hours: 0.5}
          - {usage_date: 2026-04-05, device_hours: 0.333333333}
          - {usage_date: 2026-04-06, device_hours: 0.333333333}
          - {usage_date: 2026-04-07, device_hours: 0.333333333}
      - {input: "source('journal', 'records')", rows: []}
    expect:
      rows:
        - {month: 2026-01, measure: rented_spend, running_count: 1, possible_count: 1}
        - {month: 2026-02, measure: rented_spend, running_count: 2, possible_count: 2}
        - {month: 2026-03, measure: rented_spend, running_count: 0, possible_count: 3}
        - {month: 2026-04, measure: rented_spend, running_count: 0, possible_count: 0}
        - {month: 2026-01, measure: device_hours, running_count: 0, possible_count: 0}
        - {month: 2026-02, measure: device_hours, running_count: 0, possible_count: 1}
        - {month: 2026-03, measure: device_hours, running_count: 0, possible_count: 2}
        - {month: 2026-04, measure: device_hours, running_count: 1, possible_count: 3}
