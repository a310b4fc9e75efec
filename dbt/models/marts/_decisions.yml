models:
  - name: decisions
    description: >-
      One row per accepted record, with the owner, review date and limits now in force, and the
      rationale as first accepted.
    data_tests:
      - grain:
          name: decisions_grain
          description: No two rows share `decision_id`.
          arguments: {columns: [decision_id]}
    columns:
      - {name: decision_id, data_type: varchar, description: "{{ doc('decision_id') }}"}
      - {name: title, data_type: varchar, description: The record's title.}
      - name: status
        data_type: varchar
        description: "`accepted`, or `superseded` once a successor is accepted."
      - {name: owner, data_type: varchar, description: Who answers for the decision now.}
      - {name: decided_on, data_type: date, description: The record's date.}
      - {name: accepted_at, data_type: timestamp, description: "When it was accepted, in UTC."}
      - {name: review_date, data_type: date, description: The day of the next review.}
      - name: workloads
        data_type: varchar
        description: The workloads in its scope, joined by commas.
      - {name: first_month, data_type: varchar, description: The first month of its scope.}
      - {name: last_month, data_type: varchar, description: The last month of its scope.}
      - {name: provider, data_type: varchar, description: Who provides the capacity.}
      - {name: region, data_type: varchar, description: Where the capacity is.}
      - name: hardware_family
        data_type: varchar
        description: The family of hardware, in the record's words.
      - {name: chosen, data_type: varchar, description: The name of the option that was chosen.}
      - {name: chosen_kind, data_type: varchar, description: That option's `kind`.}
      - {name: supersedes, data_type: varchar, description: The decision that it replaced.}
      - {name: superseded_by, data_type: varchar, description: The decision that replaced it.}
      - name: override_reason
        data_type: varchar
        description: Why a purchase was accepted against the gate.
      - name: confidence
        data_type: varchar
        description: The confidence that the record now states.
      - {name: limitations, data_type: varchar, description: The limits that the record now states.}
      - {name: rationale, data_type: varchar, description: "The reasons, as first accepted."}
      - {name: file, data_type: varchar, description: "Its page, from the ledger's folder."}
      - {name: review_count, data_type: bigint, description: How many reviews have been closed.}
      - name: last_reviewed_on
        data_type: date
        description: The day on which the last review was closed.
      - {name: last_outcome, data_type: varchar, description: That review's outcome.}

  - name: review_evaluations
    description: One row per decision, review trigger and period. Time triggers are included.
    data_tests:
      - grain:
          name: review_evaluations_grain
          description: No two rows share `decision_id`, `trigger_name` and `period`.
          arguments: {columns: [decision_id, trigger_name, period]}
    columns:
      - {name: decision_id, data_type: varchar, description: "{{ doc('decision_id') }}"}
      - {name: trigger_name, data_type: varchar, description: "{{ doc('trigger_name') }}"}
      - name: period
        data_type: varchar
        description: "`YYYY-MM` or `YYYY-MM-DD`; for a time trigger, its date."
      - name: observed
        data_type: decimal(38,9)
        description: The metric's reading; null without data, and for a time trigger.
      - {name: verdict, data_type: varchar, description: "`fired`, `clear` or `no-data`."}
      - {name: owner, data_type: varchar, description: "{{ doc('owner') }}"}
      - {name: rule, data_type: varchar, description: "{{ doc('rule') }}"}
      - name: running_count
        data_type: bigint
        description: The periods past the bound that count so far.
      - name: fired_since
        data_type: varchar
        description: The first period of the firing that this one is part of.
      - {name: is_due, data_type: boolean, description: "{{ doc('is_due') }}"}
      - name: is_removed
        data_type: boolean
        description: An amendment has taken the trigger away.
      - name: definition
        data_type: varchar
        description: >-
          The trigger's keys as JSON, with what it is narrowed to. Null for a time trigger.

  - name: review_firings
    description: One row per firing of a review trigger, reviewed or not.
    data_tests:
      - grain:
          name: review_firings_grain
          description: No two rows share `decision_id`, `trigger_name`, `rule` and `first_period`.
          arguments: {columns: [decision_id, trigger_name, rule, first_period]}
    columns:
      - {name: decision_id, data_type: varchar, description: "{{ doc('decision_id') }}"}
      - {name: trigger_name, data_type: varchar, description: "{{ doc('trigger_name') }}"}
      - {name: rule, data_type: varchar, description: "{{ doc('rule') }}"}
      - {name: first_period, data_type: varchar, description: The first period in which it fired.}
      - {name: last_period, data_type: varchar, description: The last period in which it fired.}
      - {name: owner, data_type: varchar, description: "{{ doc('owner') }}"}
      - {name: is_due, data_type: boolean, description: "{{ doc('is_due') }}"}
      - name: counted_since
        data_type: varchar
        description: The first period that counted towards it.
      - name: is_event
        data_type: boolean
        description: An event fired it, and not a metric or a date.
      - name: episode
        data_type: varchar
        description: While it is due, a name that stays the same, so that its owner is alerted once.

unit_tests:
  - name: a_month_without_data_breaks_a_streak
    model: int_review_counts
    given:
      - input: ref('int_review_readings')
        format: sql
        rows: |
          select 'D' as decision_id, 'low' as trigger_name, 'lead' as owner, 'rule' as rule,
              '{}' as definition,
              2 as periods_needed, true as is_in_a_row, false as is_event,
              period, observed, coalesce(observed < 10, false) as is_past
          from (values ('2026-01', 9), ('2026-02', 9), ('2026-03', 9), ('2026-04', null),
              ('2026-05', 9), ('2026-06', 9)) as months (period, observed)
      - &closings
        input: ref('int_review_closings')
        format: sql
        rows: |
          select 'D' as decision_id, 'low' as trigger_name,
              '2026-02' as first_period, '2026-02' as last_period
    expect:
      rows:
        - {period: 2026-01, verdict: clear, fired_since: null}
        - {period: 2026-02, verdict: fired, fired_since: 2026-02}
        - {period: 2026-03, verdict: fired, fired_since: 2026-02}
        - {period: 2026-04, verdict: no-data, fired_since: null}
        - {period: 2026-05, verdict: clear, fired_since: null}
        - {period: 2026-06, verdict: fired, fired_since: 2026-06}

  - name: a_reviewed_streak_stays_closed_and_a_new_one_is_due
    model: review_evaluations
    given:
      - input: ref('int_review_counts')
        format: sql
        rows: |
          select *, 'D' as decision_id, 'low' as trigger_name, '{}' as definition
          from (values
              ('2026-02', 'fired', '2026-02'), ('2026-03', 'fired', '2026-02'),
              ('2026-05', 'clear', null), ('2026-06', 'fired', '2026-06')
          ) as months (period, verdict, fired_since)
      - input: ref('int_review_deadlines')
        format: sql
        rows: select '' as period, '' as verdict where false
      - *closings
      - input: ref('int_review_triggers')
        format: sql
        rows: select 'D' as decision_id, 'low' as trigger_name, true as is_current
      - input: ref('decisions')
        rows: [{decision_id: D, status: accepted}]
    expect:
      rows:
        - {period: 2026-02, is_due: false}
        - {period: 2026-03, is_due: false}
        - {period: 2026-05, is_due: false}
        - {period: 2026-06, is_due: true}
