sources:
  - name: evidence
    tables:
      - name: sheet_rows
        description: >
          One row per row of a sheet or a vendor's download, with times as written. `row_key`
          digests its content, and `occurrence` tells identical rows of one file apart. Where
          `is_hourly`, the hours are those of each hour between the start and the end; otherwise
          `devices` is how many were held throughout, if that is known. A download's row also has its
          id as `rental`, digests of its unread columns and cells, and the `quiet_months` that its
          file skips beside it. `is_other` marks a line that `only` leaves out.

models:
  - name: stg_sheet__rows
    description: A sheet's rows with their times in UTC and their currency as a code.

unit_tests:
  - name: a_dollar_sign_is_the_ledgers_own_dollar_and_only_local_times_move
    model: stg_sheet__rows
    given:
      - input: source('evidence', 'sheet_rows')
        rows:
          - {source: s, row_key: day, started_at: "2026-01-31", is_local: false, currency: $}
          - {source: s, row_key: time, started_at: "2026-01-31 20:00:00", is_local: true, currency: EUR}
      - input: source('settings', 'sources')
        rows: [{source: s, timezone: America/Chicago}]
      - input: source('settings', 'ledger')
        rows: [{currency: CAD}]
    expect:
      rows:
        - {row_key: day, started_at: "2026-01-31 00:00:00", currency: CAD}
        - {row_key: time, started_at: "2026-02-01 02:00:00", currency: EUR}
