"""Parses `nvidia-smi --query-gpu` logs into the table `lines`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ledger_pipeline.core.clock import horizon
from ledger_pipeline.core.duck import Connection, insert_rows, literal
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.dates import date_order_of, has_time_of_day
from ledger_pipeline.files.spelling import logged_times
from ledger_pipeline.settings.telemetry import NvidiaSmi
from ledger_pipeline.sources.nvidia_smi.layout import Layout, delimiter_of, headers_in
from ledger_pipeline.sources.samples import FULLY_BUSY

LINES = """
    log integer, line bigint, written_at timestamp, is_zoned boolean, uuid varchar,
    position varchar, device_model varchar, host varchar, busy integer, problem varchar,
    odd_time varchar
"""
MOST_LAYOUT_CHANGES = 1000
NO_READING = "the driver gave no reading"

_NO_TIME = "its time cannot be read"
_CHUNK_CHARACTERS = 8 * 2**20
_DATED_LINE = re.compile(r"\d[-/.]\d\d?[-/.]\d{1,4},?[ T]+\d\d?:\d\d")
_YEAR_LAST = re.compile(r"(?<![\d/.-])\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)(?=,? +\d\d?:\d\d)")
# A spreadsheet quotes a time that has commas, such as "March 2, 2026 8:00".
_QUOTED_DAY = re.compile(
    r'"(?:[^\W\d]+\.?,? ){0,2}(?:\d+[-/.]\d+[-/.]\d+|\d\d?[^\d,"\n]{0,14},? \d{4}),?(?= [^,"\n]{4,30}")'
)
_DRIVER_FAILURE = (
    "^(NVIDIA-SMI has failed|Failed to initialize NVML|Unable to determine the device handle"
    "|No devices were found|NVML library version)"
)


@dataclass(frozen=True)
class _Part:
    """Consecutive lines under one header."""

    text: str
    first_line: int
    layout: Layout | None = None
    header: str = ""


def parse_log(db: Connection, source: NvidiaSmi, plain: Path, name: str, log: int) -> None:
    """Add the lines of a plain UTF-8 file. One that cannot be read has a `problem`."""
    order: str | None = source.date_order
    title, has_layout = "", False
    for part in _parts(plain, name):
        dated = _first_dated_line(part.text)
        layout = part.layout or _declared_layout(source, part, dated, name)
        if not layout:
            title += part.text[:1000]
            continue
        has_layout = True
        text = part.text
        if _YEAR_LAST.search(dated):
            order = source.date_order or date_order_of(set(_YEAR_LAST.findall(text))) or order
            text = _with_iso_dates(text, order, name)
        db.execute(
            f"insert into lines {_lines_sql(layout, log, part.first_line)}",
            {"text": text, "header": part.header, "ended_lines": text.count("\n")},
        )
    _read_odd_times(db, order, name, log)
    # Empty files, a first line still being written and the driver's complaints are all natural.
    if not has_layout and "\n" in title.lstrip() and not re.match(_DRIVER_FAILURE, title.lstrip()):
        raise LedgerError("no line of this file is a reading. Move it out of `path`", file=name)


def _read_odd_times(db: Connection, order: str | None, name: str, log: int) -> None:
    """Times that DuckDB did not take, in any spelling that a sheet may have."""
    odd = db.execute(f"""
        select odd_time, min(line) from lines where log = {log} and odd_time is not null group by 1
    """).fetchall()
    texts = {
        text: line for text, line in odd if has_time_of_day(text) or re.fullmatch(r"\d{10}", text)
    }
    if moments := logged_times(texts, order, name):
        db.execute("create or replace table odd (text varchar, moment timestamp, is_zoned boolean)")
        rows = [
            {"text": text, "moment": moment.replace(tzinfo=None), "is_zoned": bool(moment.tzinfo)}
            for text, moment in moments.items()
        ]
        insert_rows(db, "odd", rows)
        db.execute(f"""
            update lines
            set written_at = moment, is_zoned = odd.is_zoned, problem = nullif(problem, '{_NO_TIME}')
            from odd where log = {log} and odd_time = text
        """)
    db.execute(f"""
        update lines set written_at = null, problem = 'its time is in the future'
        where log = {log} and written_at > '{horizon(is_local=True)}'
    """)


def _parts(plain: Path, name: str) -> Iterator[_Part]:
    part, changes = _Part("", 1), 0
    with plain.open(encoding="utf-8", errors="replace", newline="\n") as stream:
        while chunk := stream.read(_CHUNK_CHARACTERS) + stream.readline():
            chunk, start = _without_litter(chunk), 0
            for offset, header, layout in headers_in(chunk):
                if header == part.header:
                    continue
                if (changes := changes + 1) > MOST_LAYOUT_CHANGES:
                    raise LedgerError(
                        f"the header changes more than {MOST_LAYOUT_CHANGES:,} times. Give each "
                        "query a file of its own",
                        file=name,
                    )
                yield replace(part, text=chunk[start:offset])
                line = part.first_line + chunk.count("\n", start, offset)
                layout.require_readings(name, line)
                part, start = _Part("", line, layout, header), offset
            yield replace(part, text=chunk[start:])
            part = replace(part, first_line=part.first_line + chunk.count("\n", start))


def _without_litter(text: str) -> str:
    """A power cut leaves zeros where the last writes should be, and a spreadsheet adds quotes."""
    if '"' in text:
        text = _QUOTED_DAY.sub(lambda day: day[0].replace(",", ""), text)
    return text.replace("\0", "").replace('"', "").replace("\xa0", " ").replace("\u202f", " ")


def _first_dated_line(text: str) -> str:
    if not (match := _DATED_LINE.search(text)):
        return ""
    start = text.rfind("\n", 0, match.start()) + 1
    return text[start : match.end() + 65_536].partition("\n")[0]


def _declared_layout(source: NvidiaSmi, part: _Part, dated: str, name: str) -> Layout | None:
    """For the lines above the first header. Without readings they are a title."""
    if source.columns and not dated:
        first = part.text.lstrip()[:65_536].partition("\n")[0]
        is_reading = first.count(delimiter_of(first)) + 1 == len(source.columns)
        dated = first if is_reading and re.search(r"\d{4}", first) else ""
    if not dated or dated.count(delimiter_of(dated)) == 0:
        return None
    if not source.columns:
        if not re.search(r"[,;\t|] *(\d+ ?%?|\[[^\]]*\]) *([,;\t|]|$)", dated[:1000]):
            return None
        raise LedgerError(
            "these readings have no header. List their fields under `columns`, in the order given "
            "to --query-gpu, such as [timestamp, index, utilization.gpu]",
            file=name,
            line=part.first_line + part.text.count("\n", 0, part.text.find(dated)),
        )
    layout = Layout.of(source.columns, delimiter_of(dated))
    layout.require_readings(name, None)
    return layout


def _with_iso_dates(text: str, order: str | None, name: str) -> str:
    moments = logged_times(dict.fromkeys(sorted(_YEAR_LAST.findall(text))), order, name)
    days = {written: f"{moment:%Y-%m-%d}" for written, moment in moments.items()}
    return _YEAR_LAST.sub(lambda match: days.get(match[0], match[0]), text)


def _lines_sql(layout: Layout, log: int, first_line: int) -> str:
    count = len(layout.names)
    return rf"""
        with split as (
            select text, place, place > $ended_lines as is_unended
            from unnest(string_split($text, chr(10))) with ordinality as lines (text, place)
            where text <> $header and not regexp_matches(text, '^([\s,;|]*$|\s*#|sep=.|```)')
        ),
        separated as (
            select *, string_split(text, {literal(layout.delimiter)}) as cells from split
        ),
        named as (select *, {_fields_sql(layout)} from separated),
        parsed as (
            select
                *,
                regexp_matches(time[14:], '[-+ZU]') as is_zoned,
                {_WRITTEN_AT} as written_at,
                case when regexp_matches(percent, '^\d{{1,3}}([.,]\d+)? *%?$')
                    then try_cast(replace(replace(percent, '%', ''), ',', '.') as double)
                end as share
            from named
        ),
        judged as (
            select
                *,
                case
                    when written_at is null and regexp_matches(text, '{_DRIVER_FAILURE}')
                        then '{NO_READING}'
                    when len(cells) < {count} then 'fewer than the {count} fields expected'
                    when len(cells) > {count}
                        and regexp_matches(array_to_string(cells[{count + 1}:], ''), '\S')
                        then 'more than the {count} fields expected'
                    when percent is not null and coalesce(share > 100, true)
                        then 'utilization.gpu is not a percentage'
                    when written_at is null then '{_NO_TIME}'
                end as problem
            from parsed
        )
        select
            {log}, {first_line - 1} + place, written_at, is_zoned, lower(uuid), lower(position),
            model, lower(host), (share * {FULLY_BUSY // 100})::integer, problem,
            case when written_at is null and len(cells) >= {count} then time end
        from judged
        -- A last line without its end is still being written.
        where problem is null or not is_unended
    """


def _fields_sql(layout: Layout) -> str:
    """Each field that matters, or null where nvidia-smi says that it has no value."""
    fields = []
    for field in ("time", "percent", "uuid", "position", "model", "host"):
        place = layout.position(field)
        cell = f"cells[{place}]" if place else "null::varchar"
        is_missing = rf"regexp_matches({cell}, '^ *(\[.*\]|[Nn]/[Aa]|ERR!)? *$')"
        fields.append(f"case when not {is_missing} then trim({cell}) end as {field}")
    return ", ".join(fields)


_WRITTEN_AT = r"""
    case
        when not regexp_matches(time,
            '^2\d{3}[-/]\d\d?[-/]\d\d?[ T]+\d\d?:\d\d[\d:.,]* ?([AaPp][Mm]|Z|UTC|[-+][\d:]+)?\s*$')
            then null
        when ends_with(upper(time), 'M') then try_strptime(
            replace(time, '/', '-'),
            ['%Y-%m-%d %I:%M:%S %p', '%Y-%m-%d %I:%M:%S.%g %p', '%Y-%m-%d %I:%M %p']
        )
        when is_zoned then try_cast(regexp_replace(time, ' ([-+])', '\1') as timestamptz)::timestamp
        else try_cast(replace(time, ',', '.') as timestamp)
    end
"""
