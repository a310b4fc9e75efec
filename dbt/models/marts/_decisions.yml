models:
  - name: stg_journal__decision_terms
    description: >
      One row per version of an accepted record's front matter: as accepted, and as each review
      left it. It judges the periods that end between `first_day` and `last_day`.
  - name: int_review_metrics
    description: >
      One row per metric and period with a reading: closed months, days of operations,
      observations by day and by month, and events.
  - name: int_review_horizon
    description: >
      One row, with today and the last day that the rollup sees.
  - name: int_review_triggers
    description: >
      One row per version of a record and review trigger, with its bounds and its rule in words.
  - name: int_review_readings
    description: One row per review trigger and period, and whether it is past the bound.
  - name: decisions
    description: >
      One row per accepted record, with the owner, review date and limits now in force, and the
      rationale as first accepted.
    columns:
      - {name: status, description: "`accepted`, or `superseded` once a successor is accepted."}
      - {name: override_reason, description: Why a purchase was accepted against the gate.}
  - name: int_review_closings
    description: >
      One row per firing that a review has closed, with its first and last period.
  - name: int_review_counts
    description: >
      Each reading with its running count, its verdict and the period since which it has fired.
  - name: int_review_deadlines
    description: >
      One row per review date and expiring assumption, with whether it has come.
  - name: review_evaluations
    description: One row per decision, review trigger and period. Time triggers are included.
    columns:
      - {name: period, description: "`YYYY-MM` or `YYYY-MM-DD`; for a time trigger, its date."}
      - {name: verdict, description: "`fired`, `clear` or `no-data`."}
      - {name: rule, description: The trigger in words.}
      - {name: definition, description: "The trigger's keys as JSON, with what it is narrowed to. Null for a time trigger."}
      - {name: running_count, description: The periods past the bound that count so far.}
      - {name: fired_since, description: The first period of the firing that this one is part of.}
      - {name: is_removed, description: An amendment has taken the trigger away.}
      - {name: is_due, description: It fired for a record in force and no review has closed it.}
  - name: review_firings
    description: One row per firing of a review trigger, reviewed or not.
    columns:
      - {name: counted_since, description: The first period that counted towards it.}
      - {name: episode, description: "While it is due, a name that stays the same, so that its owner is alerted once."}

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
          select *, 'D' as decision_id, 'low' as trigger_name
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
