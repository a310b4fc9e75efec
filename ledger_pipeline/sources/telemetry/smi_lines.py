"""Parses `nvidia-smi --query-gpu` logs into the table `lines`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ledger_pipeline.duck import Connection, literal
from ledger_pipeline.errors import LedgerError
from ledger_pipeline.settings.telemetry import NvidiaSmi
from ledger_pipeline.sources.telemetry.holding import FULLY_BUSY
from ledger_pipeline.sources.telemetry.smi_layout import Layout, delimiter_of, headers_in
from ledger_pipeline.tabular.dates import date_order_of, parse_time

LINES = """
    log integer, line bigint, written_at timestamp, is_zoned boolean, uuid varchar,
    position varchar, device_model varchar, host varchar, busy integer, problem varchar
"""
MOST_LAYOUT_CHANGES = 1000

_CHUNK_CHARACTERS = 8 * 2**20
_DATED_LINE = re.compile(r"\d[-/.]\d\d?[-/.]\d{1,4},?[ T]+\d\d?:\d\d")
_YEAR_LAST = re.compile(r"(?<![\d/.-])\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)(?=,? +\d\d?:\d\d)")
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
    for part in _parts(plain, name):
        dated = _first_dated_line(part.text)
        layout = part.layout or _declared_layout(source, part, dated, name)
        if not layout:
            continue
        text = part.text
        if _YEAR_LAST.search(dated):
            order = source.date_order or date_order_of(set(_YEAR_LAST.findall(text))) or order
            text = _with_iso_dates(text, order, name)
        db.execute(
            f"insert into lines {_lines_sql(layout, log, part.first_line)}",
            {"text": text, "header": part.header},
        )


def _parts(plain: Path, name: str) -> Iterator[_Part]:
    part, changes = _Part("", 1), 0
    with plain.open(encoding="utf-8", errors="replace", newline="\n") as stream:
        while chunk := stream.read(_CHUNK_CHARACTERS) + stream.readline():
            # A power cut leaves zeros where the last writes should be.
            chunk, start = chunk.replace("\0", ""), 0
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


def _first_dated_line(text: str) -> str:
    if not (match := _DATED_LINE.search(text)):
        return ""
    start = text.rfind("\n", 0, match.start()) + 1
    return text[start : match.end() + 65_536].partition("\n")[0]


def _declared_layout(source: NvidiaSmi, part: _Part, dated: str, name: str) -> Layout | None:
    """For the lines above the first header. Without readings they are a title."""
    if not dated or dated.count(delimiter_of(dated)) == 0:
        return None
    if not source.columns:
        if not re.search(r"[,;\t|] *\"?(\d+ ?%?|\[.*\])\"? *([,;\t|]|$)", dated[:1000]):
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
    days = {}
    for written in sorted(set(_YEAR_LAST.findall(text))):
        try:
            days[written] = f"{parse_time(written, order):%Y-%m-%d}"
        except LedgerError as error:
            if "date_order" in error.cause:
                raise LedgerError(error.cause, file=name) from None
    return _YEAR_LAST.sub(lambda match: days.get(match[0], match[0]), text)


def _lines_sql(layout: Layout, log: int, first_line: int) -> str:
    def cell(field: str) -> str:
        place = layout.position(field)
        return f"trim(cells[{place}], ' \"\u00a0\t')" if place else "null::varchar"

    def known(field: str) -> str:
        return f"case when not regexp_full_match({cell(field)}, '{missing}') then {cell(field)} end"

    missing = r"(?i)\[.*\]|n/a|err!|"
    count = len(layout.names)
    return rf"""
        with split as (
            select
                unnest(texts) as text, generate_subscripts(texts, 1) as place, len(texts) as places
            from (select string_split($text, chr(10)) as texts)
        ),
        separated as (
            select *, string_split(text, {literal(layout.delimiter)}) as cells
            from split
            where text <> $header and not regexp_matches(text, '^([\s,;|"]*$|\s*#|"?sep=.)')
        ),
        parsed as (
            select
                *,
                {cell("time")} as stamp,
                {known("percent")} as percent_text,
                regexp_matches(stamp, ':\d\d[.\d]* ?(Z|UTC|[-+]\d\d:?\d*)$') as is_zoned,
                case
                    when not regexp_matches(stamp, '^2\d{{3}}[-/]\d\d?[-/]\d\d?[ T]+\d\d?:\d\d')
                        then null
                    when is_zoned then try_cast(stamp as timestamptz)::timestamp
                    when regexp_matches(stamp, '\d$')
                        then try_cast(replace(stamp, ',', '.') as timestamp)
                    else try_strptime(
                        replace(stamp, '/', '-'),
                        ['%Y-%m-%d %I:%M:%S %p', '%Y-%m-%d %I:%M:%S.%g %p', '%Y-%m-%d %I:%M %p']
                    )
                end as written_at,
                regexp_extract(percent_text, '^(\d{{1,3}}([.,]\d+)?)\pZ*%?$', 1) as digits,
                try_cast(replace(digits, ',', '.') as double) as share,
                case
                    when regexp_matches(text, '{_DRIVER_FAILURE}') then 'the driver gave no reading'
                    when len(cells) < {count} or (
                        len(cells) > {count}
                        and trim(array_to_string(cells[{count + 1}:], '')) <> ''
                    ) then len(cells) || ' fields where {count} are expected'
                    when written_at is null then 'the time is not YYYY/MM/DD HH:MM:SS'
                    when percent_text is not null and coalesce(share > 100, true)
                        then 'utilization.gpu is not a percentage'
                end as problem
            from separated
        )
        select
            {log}, {first_line - 1} + place, written_at, is_zoned, lower({known("uuid")}),
            lower({known("position")}), {known("model")}, lower({known("host")}),
            (share * {FULLY_BUSY // 100})::integer, problem
        from parsed
        -- A last line without its end is still being written.
        where problem is null or place < places
    """
