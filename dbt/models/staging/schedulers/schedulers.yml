sources:
  - name: evidence
    tables:
      - name: scheduler_jobs
        description: >
          One row per record of a GPU job, with times as written.
          ledger_pipeline/sources/schedulers/tables.py has the columns.
      - name: scheduler_sightings
        description: What each export shows about months, from jobs of any kind.
      - name: scheduler_set_aside
        description: One row per export and month that has unreadable lines.
      - name: scheduler_stops
        description: When PBS deleted, requeued, suspended or resumed a job.

models:
  - name: stg_schedulers__timed
    description: >
      Each record of a GPU job with its wall times read as Unix seconds, across clock changes too.
  - name: stg_schedulers__jobs
    description: >
      One row per record of a GPU job, with times in Unix seconds. It waits from `wait_second`,
      holds devices from `start_second`, and is last shown at `until_second`.
  - name: stg_schedulers__sightings
    description: One row per sign that an export gives about a UTC month.
