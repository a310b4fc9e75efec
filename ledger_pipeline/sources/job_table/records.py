"""From the table `saved` to `records`: which rows are jobs, and what is wrong with the others."""

from collections.abc import Collection as Names
from dataclasses import dataclass, field

from ledger_pipeline.core.clock import horizon
from ledger_pipeline.core.duck import Connection, fetch_value, literal
from ledger_pipeline.files.relation import Irregular, Relation
from ledger_pipeline.sources.job_table.shape import NUMBERS, TIMES, JobShape
from ledger_pipeline.sources.job_table.states import UNKNOWN, read_states
from ledger_pipeline.sources.job_table.values import save
from ledger_pipeline.sources.schedulers.jobs import (
    EARLIEST,
    LATEST,
    LONGEST_JOB_SECONDS,
    MOST_DEVICES,
)
from ledger_pipeline.sources.schedulers.set_aside import BadLine

_WAITING = "('PENDING', 'HELD')"


@dataclass
class Scan:
    """The reading of one file. It needs no ledger."""

    db: Connection
    shape: JobShape
    zone: str = "UTC"
    attributes: frozenset[str] = frozenset()
    states: dict[str, str] = field(default_factory=dict)

    fields: Names[str] = ()
    unknown_states: list[str] = field(default_factory=list)

    def run(self, table: Relation) -> list[BadLine]:
        """Fill `records`, and return the rows that could not be read."""
        self.fields = fields = self.shape.fields(table)
        save(self.db, table, fields, self.attributes)
        if fetch_value(self.db, "select count(*) from saved"):
            self.shape.check(self.db, table)
        self.unknown_states = read_states(self.db, self.states)
        self.db.execute(f"create or replace table records as {self._records()}; drop table saved")
        _mark_shared_ids(self.db)
        return self._take_out_faults(table)

    def _take_out_faults(self, table: Relation) -> list[BadLine]:
        faults = self.db.execute("""
            select line, fault, least(submit_at, start_at), end_at from records where not is_valid
        """).fetchall()
        if faults and table.format == "csv" and table.plain:
            raise Irregular  # They may be totals or repeated headers.
        self.db.execute("delete from records where not is_valid")
        is_position = table.format in ("json", "parquet")
        lines = {} if is_position else table.lines_of({line for line, *_ in faults})
        return [
            *(BadLine(lines.get(n, n), why, a, b, is_position) for n, why, a, b in faults),
            *(BadLine(line or 0, error.cause) for line, error in self.shape.damaged.items()),
        ]

    def _records(self) -> str:
        zone = literal(self.zone)
        # Where only some of a job's times name a zone, those are put on the others' clock.
        times = ", ".join(
            f"""case
                when {name}_value not between '{EARLIEST}' and '{LATEST}' then null
                when is_local and not {name}_is_wall
                    then timezone({zone}, timezone('UTC', {name}_value))
                else {name}_value
            end as {name}_time"""
            for name in TIMES
        )
        has_ended = "meaning is not null" if "end" in self.fields else "true"
        return f"""
            with clocked as (
                select saved.*, coalesce(line, saved.rowid + 1) as place, meaning,
                    {" or ".join(f"coalesce({name}_is_wall, false)" for name in TIMES)} as is_local
                from saved left join states using (state)
            ), sizes as (
                select *, (devices_value::double * if(milli_value > 0, milli_value::double / 1000, 1))
                        ::decimal(38, 6) as devices,
                    case when devices > 0 then {_GRES} end as counted
                from (select distinct devices_value, milli_value, model from saved)
            ), placements as (
                select hosts, {_NODE_LIST} as listed from (select distinct hosts from saved)
            ), timed as (
                select clocked.*, {times}, devices, counted, listed,
                    round(elapsed_value::double)::bigint as elapsed_seconds,
                    coalesce(meaning in ('RUNNING', 'PENDING', 'HELD')
                        or (meaning = 'SUSPENDED' and end_value is null), false) as is_open
                from clocked
                left join placements using (hosts)
                left join sizes on clocked.devices_value = sizes.devices_value
                    and clocked.milli_value is not distinct from sizes.milli_value
                    and clocked.model is not distinct from sizes.model
            ), jobs as (
                -- What has not yet happened may have a forecast in its place.
                select *, submit_time as submit_at,
                    case when meaning is distinct from 'HELD' then eligible_time end as eligible_at,
                    case when meaning is null or meaning not in {_WAITING} then start_time end
                        as start_at,
                    case
                        when is_open then null
                        when end_time is not null then end_time
                        when not {has_ended} or elapsed_seconds > {LONGEST_JOB_SECONDS} then null
                        when is_local and {self.zone != "UTC"} then timezone(
                            {zone}, timezone({zone}, start_at) + to_seconds(elapsed_seconds))
                        else start_at + to_seconds(elapsed_seconds)
                    end as end_at
                from timed
            )
            select place as line, id as job_id, cluster, project as account, "partition", attributes,
                is_local, submit_at, eligible_at, start_at, end_at,
                case when start_at is not null then elapsed_seconds end as elapsed_seconds,
                null::bigint as suspended_seconds,
                nullif(round(limit_value::double)::bigint, 0) as limit_seconds,
                {"eligible" in self.fields} or meaning is not distinct from 'HELD' as has_eligible,
                if(meaning = 'HELD', 'PENDING', meaning) as state,
                coalesce(gres, counted) as gres,
                case when start_at is not null then listed end as node_list,
                {self._fault()} as fault, fault is null as is_valid
            from jobs
        """

    def _fault(self) -> str:
        unread = [
            f"""when {name}_time is null and ({name}_odd is not null or {name}_value is not null)
                then 'its {name} is not a date with a time of day'"""
            for name in TIMES
        ] + [f"when {name}_odd is not null then 'its {name} is not a number'" for name in NUMBERS]
        return f"""case
            when id is null then 'it is no job with an id, or is damaged'
            {" ".join(unread)}
            when devices is null and {"gres" not in self.fields}
                then 'its GPU count is blank. If that means none, set `defaults: {{devices: 0}}`'
            when devices > {MOST_DEVICES} or milli_value > 1000 then 'its GPU count cannot be true'
            when end_at < start_at - to_hours((is_local and {self.zone != "UTC"})::int)
                then 'it ends before it starts'
            when end_at > start_at + to_seconds({LONGEST_JOB_SECONDS})
                or elapsed_seconds > {LONGEST_JOB_SECONDS} then 'it ran for over eight years'
            when greatest(submit_at, start_at, coalesce(end_at, start_at + to_seconds(elapsed_seconds)))
                > if(is_local, timestamp '{horizon(is_local=True)}',
                    timestamp '{horizon(is_local=False)}')
                then 'job ' || id || ' has a time in the future'
            when gres is null and coalesce(devices, 0) = 0 and not is_open
                and (start_at is null or end_at is null) then null
            when start_at is null and (meaning in ('COMPLETED', 'RUNNING') or elapsed_seconds > 0)
                then 'it ran but has no start'
            when start_at is not null and end_at is null and meaning = '{UNKNOWN}'
                then 'it has no end, and `states` does not say what its state means'
            when start_at is not null and end_at is null and not is_open
                and (meaning is not null or {"end" not in self.fields})
                then 'it is over but has no end'
        end"""


_COUNT = "rtrim(rtrim(devices::varchar, '0'), '.')"
_GRES = f"""concat(
    'gpu:' || translate(lower(label_in(filled(model))), ',=:', '   ') || '=' || {_COUNT} || ',',
    'gpu=', {_COUNT})"""
# Names between commas, from a JSON list, LSF's `8*a:8*b`, or names between other marks.
_NODE_LIST = r"""nullif(trim(regexp_replace(regexp_replace(lower(filled(hosts)),
    '^\[\]?|["'']\]$|["'']|\d+\*', '', 'g'), '[\s,;:+|]+', ',', 'g'), ','), '')"""


def _mark_shared_ids(db: Connection) -> None:
    """The models take rows with one id and submission for one job, which runs only once at a time.
    So the tasks of an array that share an id would be lost."""
    db.execute("""
        update records set is_valid = false, fault = 'job ' || job_id || ' runs at the same time in '
            || 'another row. If they are tasks of one job, list in `map.id` what tells them apart'
        where line in (
            with ended as not materialized (
                from records where is_valid and gres is not null and end_at > start_at
            ), runs as (
                select job_id, cluster, submit_at, is_local, start_at, end_at, list(line) as lines
                from ended
                where job_id in (select job_id from ended group by 1 having count(*) > 1)
                group by job_id, cluster, submit_at, is_local, start_at, end_at, gres, node_list
            )
            select unnest(lines) from (
                from runs
                qualify start_at < max(end_at) over (
                    partition by job_id, cluster, submit_at, is_local
                    order by start_at, end_at desc, list_min(lines)
                    rows between unbounded preceding and 1 preceding)
            )
        )
    """)
