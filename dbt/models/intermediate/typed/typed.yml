models:
  - name: int_typed__latest
    description: Sheets' rows, with a rental that has an id taken from the one file that has most of it.
  - name: int_typed__coverage
    description: The months that a vendor's download owes and has something of, and whether all of it.
  - name: int_typed__demand
    description: Devices held per UTC hour, by the rows that held theirs from a start to an end.
  - name: int_typed__reconciliation
    description: For a download with `only`, its money by month, for accelerators and for the rest.
  - name: int_typed__doubts
    description: What may be counted twice, left out or assumed in a vendor's download.
  - name: int_typed__days
    description: >
      One row per sheet row and UTC day. A row with a start and an end is cut at midnight, and its
      hours and money are shared out by time.
  - name: int_typed__counted
    description: >
      The days that their source owes, each with its exchange rate, and marked where another file or
      another source has the same row.
  - name: int_typed__usage
    description: >
      Sheets' usage in the ledger's currency. Unlike the other families it is not summed: each typed
      row stays a row, identical ones included.
  - name: int_typed__notices
    description: Money that has no rate, and rows that were reached twice.

unit_tests:
  - name: a_rental_is_cut_at_midnight_and_its_days_add_up
    model: int_typed__days
    given:
      - input: ref('int_typed__latest')
        rows:
          - {row_key: given, started_at: "2026-01-31 23:00:00", ended_at: "2026-02-01 02:00:00", is_hourly: false, wall_hours: 6, spend: 10}
          - {row_key: timed, started_at: "2026-01-31 22:30:00", ended_at: "2026-02-02 00:00:00", is_hourly: true, wall_hours: 8, spend: 51}
          - {row_key: typed, started_at: "2026-01-14 00:00:00", ended_at: "2026-01-14 00:00:00", is_hourly: false, wall_hours: 2.5, spend: 7}
    expect:
      rows:
        - {row_key: given, usage_date: 2026-01-31, wall_hours: 2, spend: 3.333333333}
        - {row_key: given, usage_date: 2026-02-01, wall_hours: 4, spend: 6.666666667}
        - {row_key: timed, usage_date: 2026-01-31, wall_hours: 12, spend: 3}
        - {row_key: timed, usage_date: 2026-02-01, wall_hours: 192, spend: 48}
        - {row_key: typed, usage_date: 2026-01-14, wall_hours: 2.5, spend: 7}

  - name: a_row_reached_twice_is_marked_but_a_row_typed_twice_is_not
    model: int_typed__counted
    given:
      - input: ref('int_typed__days')
        rows:
          - {source: a, file: rows.csv, row_key: x, occurrence: 1, month: 2026-01, usage_date: 2026-01-14}
          - {source: a, file: rows.csv, row_key: x, occurrence: 2, month: 2026-01, usage_date: 2026-01-14}
          - {source: a, file: saved.csv, row_key: x, occurrence: 1, month: 2026-01, usage_date: 2026-01-14}
          - {source: b, file: copy.csv, row_key: x, occurrence: 1, month: 2026-01, usage_date: 2026-01-14}
          - {source: b, file: copy.csv, row_key: x, occurrence: 2, month: 2026-01, usage_date: 2026-01-14}
      - input: source('settings', 'sources')
        rows:
          - {source: a, since_month: 2026-01, until_month: 9999-12}
          - {source: b, since_month: 2026-01, until_month: 9999-12}
      - {input: "source('settings', 'ledger')", rows: [{currency: USD}]}
      - {input: "source('settings', 'rates')", rows: []}
    expect:
      rows:
        - {source: a, file: rows.csv, occurrence: 1, counted_under: null, is_in_another_file: false}
        - {source: a, file: rows.csv, occurrence: 2, counted_under: null, is_in_another_file: false}
        - {source: a, file: saved.csv, occurrence: 1, counted_under: null, is_in_another_file: true}
        - {source: b, file: copy.csv, occurrence: 1, counted_under: a, is_in_another_file: false}
        - {source: b, file: copy.csv, occurrence: 2, counted_under: a, is_in_another_file: false}
