models:
  - name: stg_journal__decision_terms
    description: >
      One row per version of an accepted record's front matter: as accepted, and as each review
      left it. It judges the periods that end between `first_day` and `last_day`.
  - name: int_review_metrics
    description: >
      One row per metric and period with a reading: closed months, days of operations,
      observations by day and by month, and events.
  - name: int_review_readings
    description: One row per review trigger and period, and whether it is past the bound.
  - name: decisions
    description: >
      One row per accepted record, with the owner, review date and limits now in force, and the
      rationale as first accepted.
    columns:
      - {name: status, description: "`accepted`, or `superseded` once a successor is accepted."}
      - {name: override_reason, description: Why a purchase was accepted against the gate.}
  - name: review_evaluations
    description: One row per decision, review trigger and period. Time triggers are included.
    columns:
      - {name: period, description: "`YYYY-MM` or `YYYY-MM-DD`; for a time trigger, its date."}
      - {name: verdict, description: "`fired`, `clear` or `no-data`."}
      - {name: rule, description: The trigger in words.}
      - {name: running_count, description: The periods past the bound that count so far.}
      - {name: fired_since, description: The first period of the firing that this one is part of.}
      - {name: is_due, description: It fired for a record in force and no review has closed it.}
