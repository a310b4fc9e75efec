"""Lines with a dot in their id. A step repeats its job's GPUs, but only a job's own line shows
that it is one: a spreadsheet or a script may have written job 1 as `1.0`, or 1234 as `1.234`."""

from collections.abc import Collection

from ledger_pipeline.core.duck import Connection, fetch_value

# sacct leaves these empty in a step's line.
_OF_JOBS_ONLY = ("reqtres", "partition", "timelimitraw", "timelimit")


def plain_step_sql(id_column: str, columns: Collection[str]) -> str:
    """SQL that is true of most steps and of no job, so that a scan can pass them over at once."""
    signs = [f"""contains("{id_column}", '.{letter}')""" for letter in "be"]
    signs += [f""""{name}" = ''""" for name in _OF_JOBS_ONLY if name in columns][:1]
    return f"""(contains("{id_column}", '.') and ({" or ".join(signs)}))"""


def drop_steps(db: Connection) -> None:
    """Take the steps out of `records`, and mark those whose job is not there."""
    dotted = "is_whole and contains(job_id, '.')"
    if not fetch_value(db, f"select count(*) from records where {dotted}") or _are_decimals(db):
        return
    db.execute(f"""
        delete from records
        where {dotted} and split_part(job_id, '.', 1) in (select job_id from records);
        update records set is_valid = false,
            fault = job_id || ' looks like a step, but its job has no line'
        where {dotted} and is_valid
    """)


def restore_ids(db: Connection) -> bool:
    """Make `1.0` job 1 again, if every id is written so."""
    if are_decimals := _are_decimals(db):
        db.execute("""update records
            set job_id = split_part(job_id, '.', 1), raw_id = split_part(raw_id, '.', 1)""")
    return are_decimals


def _are_decimals(db: Connection) -> bool:
    return bool(
        fetch_value(
            db,
            r"""
        select exists (from records) and not exists (
            from records where is_whole and not regexp_full_match(job_id, '\d+\.0+|[A-Za-z]*'))
    """,
        )
    )
