models:
  - name: queue_jobs
    description: >
      One row per attempt of a GPU job and device model, for `queue` to replay. One whose wait is
      unknown arrives when it started. No run builds this.
