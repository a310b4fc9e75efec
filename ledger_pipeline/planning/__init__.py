"""Whether to buy or reserve, and how many: plain functions over hourly demand."""
