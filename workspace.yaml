# Loads the ledger in $COMPUTE_LEDGER_DIR: dagster dev -w workspace.yaml
load_from:
  - python_module:
      module_name: ledger_pipeline.definitions
      location_name: compute_ledger
