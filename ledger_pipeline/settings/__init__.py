"""`ledger.yaml`: its model, and reading it with line numbers."""
