"""Opening a saved file as a table, whatever its spelling.

saved                    a `SavedFile`, the settings that spell it, and `changed_files`
archives, text           bytes, unpacked and decoded; `scan_text` for a log
grids, markdown, records rows of cells, before any header is found
header                   the `Search` for a header, to which every reader gives its test
body                     the rows below it, without blanks, totals and repeated headers
spelling, dates, numbers `respell`: times and numbers as a spreadsheet left them
documents                the long list inside a JSON document
relation, shape          `open_table`: a table of any size, as SQL for DuckDB to scan
table, headings          `read_table`: a small table that people type, held in memory
"""
