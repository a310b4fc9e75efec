"""Readers of batch schedulers' job logs. All of them end in the tables of `tables.py`."""
