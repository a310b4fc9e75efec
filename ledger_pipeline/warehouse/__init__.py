"""The DuckDB side: loading tables for dbt, running dbt, and publishing what it built."""
