"""The purchase trigger: committing it, and putting its verdict into words. dbt evaluates it."""
