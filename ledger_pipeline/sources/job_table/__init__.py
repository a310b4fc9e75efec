"""The source kind `job-table`: any scheduler's jobs, a row each."""
