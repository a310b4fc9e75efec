from ledger_pipeline.cli.app import main

main()
