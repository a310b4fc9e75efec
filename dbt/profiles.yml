compute_ledger:
  target: build
  outputs:
    build:
      type: duckdb
      # Always a file named ledger.duckdb, so that one parsed manifest serves every build.
      path: "{{ env_var('COMPUTE_LEDGER_BUILD', 'target/ledger.duckdb') }}"
      threads: 1
      config_options:
        autoinstall_known_extensions: false
        memory_limit: 1200MB
      settings:
        TimeZone: UTC
        enable_progress_bar: false
