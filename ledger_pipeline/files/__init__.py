"""Opening a saved file as a table, whatever its spelling.

saved                    a `SavedFile`, the settings that spell it, and `changed_files`
archives, text           bytes, unpacked and decoded; `scan_text` for a log
relation, shape          `open_table`: a table of any size, as SQL for DuckDB to scan
table, header, body      `read_table`: a small table that people type, held in memory
grids, markdown          rows of cells, before any header is found
spelling, dates, numbers `respell`: times and numbers as a spreadsheet left them
"""
