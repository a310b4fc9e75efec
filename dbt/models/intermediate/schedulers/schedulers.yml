models:
  - name: int_schedulers__rivals
    description: >
      The job ids that more than one record may speak of. Only these need comparing; in most logs
      they are few.
  - name: int_schedulers__contested
    description: The records of the rival ids. An attempt whose end no entry shows lasts no time.
  - name: int_schedulers__resumed
    description: The merged attempts, with those that PBS suspended cut into the pieces that ran.
  - name: int_schedulers__ranked
    description: >
      The records of the rival ids, each with its `standing`, from the most trusted down.
  - name: int_schedulers__matches
    description: >
      One row per pair of records that tell of the same attempt, the worse with the better.
  - name: int_schedulers__superseded
    description: >
      The records that give way to a better one, and whether the two disagree on the zone.
  - name: int_schedulers__kept
    description: >
      The best record of each attempt, with the other sources that have it too.
  - name: int_schedulers__sequenced
    description: >
      The kept records beside what came before them in their job, less the unstarted array tasks
      that are out of date.
  - name: int_schedulers__merged
    description: >
      One row per attempt of the rival ids. Records of the same attempt give way to the best one,
      and the pieces of a truncated or resized job are marked as continuing each other.
  - name: int_schedulers__attempts
    description: >
      One row per attempt of a GPU job. It waits from `wait_second` (null if that is unknown, or if
      it was held), starts at `start_second` (null if it never did) and is last shown at
      `until_second`.
  - name: int_schedulers__kinds
    description: >
      One row per kind of job: the shapes that ask for the same devices on the same lines of the
      inventory.
  - name: int_schedulers__lots
    description: >
      One row per kind of job and lot of like devices in its GRES, with how many units it has.
  - name: int_schedulers__inventoried
    description: >
      Each lot's node class and model, where the lines of the inventory that fit it best agree.
  - name: int_schedulers__shapes
    description: >
      One row per shape of job and lot of like devices in it, with their class, their model and how
      many parts of a device they make. `parts` is null where only a setting can say.
  - name: int_schedulers__usage
    description: Wall-clock hours per source, UTC day, project, attributes, node class and model.
  - name: int_schedulers__demand
    description: >
      One row per source, model and hour with devices held or queued, from a sweep over starts and
      ends.
  - name: int_schedulers__operations
    description: GPU jobs started, completed and failed, and their queue delay, per source and day.
  - name: int_schedulers__coverage
    description: Per source and collected month, whether the log shows it whole, or why not.
  - name: int_schedulers__findings
    description: >
      Per source, month and code, the jobs that could not be counted as they stand.
  - name: int_schedulers__notices
    description: Unreadable lines, and jobs that could not be counted as they stand, per month.

unit_tests:
  - name: a_job_is_cut_at_midnight_and_a_runaway_is_left_out
    model: int_schedulers__usage
    given:
      - input: ref('int_schedulers__attempts')
        rows:
          # From 23:00 on the first day of Unix time to 02:00 on the second.
          - {source: c, shape_key: 1, start_second: 82800, until_second: 93600, is_runaway: false}
          - {source: c, shape_key: 1, start_second: 0, until_second: 93600, is_runaway: true}
      - input: ref('int_schedulers__shapes')
        rows: [{shape_key: 1, parts: 10080000}]
      - input: source('settings', 'sources')
        rows: [{source: c}]
    expect:
      rows:
        - {usage_date: 1970-01-01, wall_hours: 2}
        - {usage_date: 1970-01-02, wall_hours: 4}

  - name: jobs_that_follow_each_other_do_not_add_to_the_peak
    model: int_schedulers__demand
    given:
      - input: ref('int_schedulers__attempts')
        format: csv
        rows: |
          source,shape_key,wait_second,start_second,until_second,waiting_tasks,is_runaway
          c,1,0,0,1800,1,false
          c,1,0,1800,5400,1,false
      - input: ref('int_schedulers__shapes')
        rows: [{shape_key: 1, parts: 20160000}]
      - input: ref('int_schedulers__coverage')
        rows: [{source: c, month: 1970-01, has_queue_data: true}]
    expect:
      rows:
        - {hour_at: "1970-01-01 00:00:00", mean_devices: 4, peak_devices: 4, queued_devices: 2}
        - {hour_at: "1970-01-01 01:00:00", mean_devices: 2, peak_devices: 4, queued_devices: 0}

  - name: a_month_between_two_exports_is_not_covered_by_their_spill
    model: int_schedulers__coverage
    given:
      - input: ref('stg_schedulers__sightings')
        format: csv
        rows: |
          source,month,sign,last_at
          c,2026-01,gpus,
          c,2026-01,exported,
          c,2026-01,job,2026-02-01 06:00:00
          c,2026-02,job,2026-02-01 06:00:00
          c,2026-03,exported,
          c,2026-03,job,2026-03-20 00:00:00
      - input: source('settings', 'sources')
        rows: [{source: c, kind: slurm}]
    expect:
      rows:
        - {month: 2026-01, is_covered: true}
        - {month: 2026-02, is_covered: false}
        - {month: 2026-03, is_covered: false}
