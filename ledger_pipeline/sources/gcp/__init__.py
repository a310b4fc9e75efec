"""Google Cloud's billing export, from BigQuery or from files extracted from it."""
