"""The accelerators among what a job held or asked for."""

from ledger_pipeline.core.duck import Connection, fetch_value
from ledger_pipeline.sources.resources import looks_like_accelerator_sql
from ledger_pipeline.sources.slurm.columns import TRES

_ENTRY = r"(?:^|,) *gres/([^=,]+=[^,]*)"
_KNOWN = "^(gpu|shard|mps)[:=]"
# AllocGRES, which Slurm had until 20.11, may give the GPU plugin's number for its name.
_OLD_GRES = r"""array_to_string(list_transform(
    list_filter(
        string_split(regexp_replace(lower("allocgres"), '\([^)]*\)|gres[:/]', '', 'g'), ','),
        lambda entry: regexp_matches(entry, '^\w')),
    lambda entry: 'gres/' || regexp_replace(
        if(regexp_matches(entry, ':\d+[kmgt]?$'), regexp_replace(entry, ':(\w+)$', '=\1'), entry || '=1'),
        '^7696487', 'gpu')), ',')"""


def held_sql(columns: set[str]) -> str:
    """As AllocTRES spells it. That shows GPUs only where they are tracked; AllocGRES always did."""
    if "allocgres" not in columns:
        return '"alloctres"'
    if "alloctres" not in columns:
        return _OLD_GRES
    return f"""case when contains(lower("alloctres"), 'gres/gpu') then "alloctres"
        else concat_ws(',', nullif("alloctres", ''), nullif({_OLD_GRES}, '')) end"""


def read_resources(db: Connection, declared: str) -> None:
    """Parse each distinct TRES of `records` once, and mark the records with a damaged one."""
    db.execute(rf"""
        create or replace table resources as
        with listed as (
            select tres, list_sort(regexp_extract_all(lower(tres), '{_ENTRY}', 1)) as entries,
                list_filter(entries, lambda e: regexp_matches(e, '{_KNOWN}')) as known
            from (select distinct tres from records where is_valid)
        ), sorted as (
            select tres, known, list_filter(known, lambda e: e not like '%=0') as counted,
                list_filter(entries, lambda e: len(counted) = 0 and e not like '%=0'
                    and (len(known) = 0 or e not like 'gpu%') and not regexp_matches(e, '{_KNOWN}')
                    and {looks_like_accelerator_sql("regexp_extract(e, '^[^:=]*')", declared)}) as unknown
            from listed
        )
        select tres, len(known) + len(unknown) > 0 as names_gpus,
            nullif(array_to_string(counted || list_transform(unknown, lambda e: 'unknown:'
                || regexp_replace(e, '(=\d{{1,6}}).*', '\1')), ','), '') as gres,
            regexp_full_match(tres, '{TRES}')
                and len(list_filter(known, lambda e: not regexp_matches(e, '=\d{{1,6}}$'))) = 0
                and len(list_filter(unknown, lambda e: not regexp_matches(e, '=\d'))) = 0
                as is_readable
        from sorted
    """)
    if fetch_value(db, "select count(*) from resources where not is_readable"):
        db.execute("""
            update records set is_valid = false, fault = 'its TRES is not a list of counts'
            where is_valid and tres in (select tres from resources where not is_readable)
        """)
    # Every job that runs holds processors, so where others show theirs, an empty list is lost.
    if fetch_value(db, "select bool_or(tres = '') and bool_or(tres like '%cpu=%') from resources"):
        db.execute("""
            update records set is_valid = false,
                fault = 'job ' || job_id || ' ran, but what it held is blank'
            where is_valid and tres = '' and start_at is not null
                and coalesce(elapsed_seconds, date_diff('second', start_at, end_at)) > 60
        """)
