"""Readers of the bills that arrive as files: AWS, Azure and FOCUS.

`aws_cur`, `azure_cost` and `focus` each describe a `Layout`. The rest is shared:

    deliveries, manifests   which files are current
    opening, mending        a file as a table, quickly if it is clean
    scan, times, cache      one pass that keeps accelerator lines and totals the others
    overlaps                copies, parts, and downloads that must not be added
    holds, periods          what replaces the stored facts, and what is held
    reading                 the steps in order
"""
