"""SQL for the accelerators in the `message` of an entry, however the site states them."""

from ledger_pipeline.sources.resources import ACCELERATOR, looks_like_accelerator_sql

_NAMES_TYPE = "(?i)[.:]gpu_?(?:type|model)="
_TYPE = rf"{_NAMES_TYPE}([\w.-]+)"
# A resource with a count other than 0, among the requests or the chunks of a job.
_COUNTED = r"(?: resource_list\.| req_information\.|[:=])([a-z][\w-]*)(?:\.\d+)?=0*[1-9]"
_REQUESTS = r" (?:resource_list\.|req_information\.|exec_vnode=)[^ ]*"

_MACROS = rf"""
    -- Chunks such as 2:ngpus=4+host:gpus=1 give a count, or a host, and then the GPUs of each.
    create or replace macro gpus_in(chunks) as case when contains(chunks, 'gpu') then
        list_sum(list_filter(list_transform(string_split(trim(chunks, '"'), '+'), lambda chunk:
            coalesce(try_cast(split_part(chunk, ':', 1) as uinteger), 1)::double
            * try_cast(regexp_extract(chunk, '(?:^|:)n?gpus?=(\d+)', 1) as double)), lambda n: n > 0))
    end;
    create or replace macro count_of(message, key) as
        nullif(try_cast(value_of(message, key) as double), 0);
    create or replace macro type_in(text) as
        case when lower(regexp_extract(text, '{_TYPE}', 1)) not in ('', 'any', 'none')
            then lower(regexp_extract(text, '{_TYPE}', 1)) end;
"""
# Each of these states the whole job's GPUs, so the first that has any is taken.
GPUS = """case when contains(message, 'gpus=') or contains(message, 'gpu=') then coalesce(
    count_of(message, 'Resource_List.ngpus'),
    gpus_in(value_of(message, 'exec_vnode')),
    gpus_in(value_of(message, 'Resource_List.select')),
    len(string_split(nullif(value_of(message, 'exec_gpus'), ''), '+')),
    count_of(message, 'Resource_List.gpus'),
    count_of(message, 'Resource_List.gpu'),
    gpus_in(value_of(message, 'Resource_List.nodes')),
    gpus_in(value_of(message, 'Resource_List.neednodes')),
    gpus_in(value_of(message, 'Resource_List.nodect'))
) end"""

# The requests of a job without `gpus`, if they may name an accelerator all the same.
DOUBTED = f"""case when gpus is null and may_name_accelerator(message)
    then joined(regexp_extract_all(lower(message), '{_REQUESTS}'), '') end"""
# Those of them that state the whole job's units of some other resource.
UNKNOWN = r"""case when doubted is not null then joined(list_transform(list_filter(
    regexp_extract_all(doubted, ' resource_list\.([\w-]+=[1-9]\d{0,5})\b', 1),
    lambda entry: is_accelerator(split_part(entry, '=', 1))),
    lambda entry: 'unknown:' || entry), ',') end"""
# Whether the rest ask for one in a way that gives no total.
IS_UNCOUNTED = rf"""case when doubted is not null and unknown is null then
    regexp_matches(doubted, '[.:=]n?gpus?(\.\d+)?=0*[^0 :+)]|gres=([^ ]*[,+])?gpu')
    or len(list_filter(regexp_extract_all(doubted, '{_COUNTED}', 1),
        lambda name: is_accelerator(name))) > 0
end"""

GRES = f"""case when gpus is null then unknown else concat_ws(',', 'gpu=' || try_cast(gpus as bigint),
    case when regexp_matches(message, '{_NAMES_TYPE}') then coalesce(
        joined(list_transform(
            string_split(value_of(message, 'Resource_List.select'), '+'),
            lambda chunk: 'gpu:' || type_in(':' || chunk) || '=' || try_cast(gpus_in(chunk) as bigint)
        ), ','),
        'gpu:' || type_in(message) || '=' || try_cast(gpus as bigint)
    ) end) end"""


def macros_sql(declared: str) -> str:
    """`declared` is a pattern for the resources that `gpus_per_unit` counts."""
    return f"""{_MACROS}
        create or replace macro may_name_accelerator(message) as regexp_matches(message,
            '(?i) (resource_list|req_information|exec_vnode)[^ ]*({ACCELERATOR}|{declared})');
        create or replace macro is_accelerator(name) as {looks_like_accelerator_sql("name", declared)};
    """
