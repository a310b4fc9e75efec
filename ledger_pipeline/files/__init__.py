"""Opening a saved file as a table, whatever its spelling."""
