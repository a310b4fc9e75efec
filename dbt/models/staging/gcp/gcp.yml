sources:
  - name: evidence
    tables:
      - name: gcp_charges
        description: >
          What one batch of the export says about one hour, SKU, project and invoice, for the SKUs
          that may be an accelerator's. ledger_pipeline/sources/gcp/facts.py has the columns.
      - name: gcp_batches
        description: The count and net cost of all lines in one batch, hour and invoice.

models:
  - name: stg_gcp__charges
    description: >
      The kept lines, each counted once however many sources and kinds of export tell of it.
      One row sums the lines of a batch, hour, SKU and project that are otherwise alike.
  - name: stg_gcp__downloads
    description: The kept lines of the console's downloads, in the shape of `stg_gcp__charges`.
  - name: stg_gcp__lines
    description: Google Cloud's lines with their roles, in the shape of `stg_aws__lines`.
  - name: stg_gcp__notices
    description: One row per source and month whose lines are counted under another source.
  - name: stg_gcp__hours
    description: >
      One row per source, hour, invoice and currency, with the count and cost of all its lines.
  - name: stg_gcp__spans
    description: >
      Per source and usage month, the first day with usage, and whether the export starts late or
      stops while the account is in daily use.
  - name: stg_gcp__totals
    description: >
      Totals per invoice month, usage month and currency, in the shape of `bill_totals`. Those of
      other billers are stored, but these grow with every batch, so they are summed here.
    columns:
      - name: late_start_date
        description: The first day with lines, if the export began or resumed after the first.

unit_tests:
  - name: gcp_hours_are_per_device_and_fees_have_none
    model: stg_gcp__lines
    given:
      - input: ref('stg_gcp__charges')
        format: csv
        rows: |
          sku,cost_type,machine_type,is_unused,usage_unit,usage_amount,cost,credits,promotions
          Nvidia L4 GPU running in Iowa,regular,g2-standard-48,false,seconds,14400,10,-3,-1
          Nvidia L4 GPU running in Iowa,regular,,true,seconds,3600,2,0,0
          Nvidia L4 GPU running in Iowa,tax,,false,seconds,0,1,0,0
          Commitment v1: Nvidia L4 GPU running in Iowa for 1 Year,regular,,false,seconds,3600,4,0,0
          Nvidia X9 GPU running in Iowa,regular,,false,seconds,7200,5,0,0
      - input: source('settings', 'accelerators')
        rows:
          - {provider: gcp, instance_type: g2-standard-48, device_count: 4, is_declared: false}
    expect:
      format: csv
      rows: |
        role,device_model,devices_per_unit,node_class,hours,effective_cost,credits
        used,L4,1,multi-GPU node,4,7,1
        idle,L4,1,,1,2,0
        other,L4,1,,0,1,0
        money,L4,1,,0,4,0
        used,,,,2,5,0
