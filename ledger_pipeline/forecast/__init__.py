"""What the use and spend to come will be, judged from the past alone."""

LEVEL = 0.8
"""The share of outcomes that a range should hold."""
