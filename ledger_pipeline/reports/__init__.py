"""The reports: LEDGER.md, ledger.html and ledger.xlsx."""
