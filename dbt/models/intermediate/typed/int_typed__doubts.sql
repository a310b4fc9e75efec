{{ config(materialized='ephemeral') }}

with downloads as (
    select * from {{ source('settings', 'sources') }}
    where is_download
),

standing as (
    select
        *,
        list(file) over (partition by source, row_key, occurrence) as files
    from {{ ref('int_typed__latest') }}
    where source in (select downloads.source from downloads)
    qualify row_number() over (partition by source, row_key, occurrence order by file) = 1
),

rentals as (
    select * from standing
    where is_other is not true
),

-- Rows that one file has side by side are known to be two.
lookalikes as (
    select
        own.source,
        {{ month_of('own.started_at') }} as month,
        'alike-rentals' as code,
        if(
            bool_and(
                own.ended_at = own.started_at
                and own.row_key != other.row_key
                and {{ differ_in_the_rest('own', 'other') }}
            ),
            'note',
            'gap'
        ) as severity,
        min(format(
            '{}, line {} and {}, line {} look like one rental, and both count. Give `id` in `map`, '
            || 'remove the older file, or attest the month if they are two',
            own.file, own.line, other.file, other.line
        )) as message
    from rentals as own
    inner join rentals as other
        on
            own.source = other.source
            and own.started_at = other.started_at
            and own.file < other.file
            and own.project is not distinct from other.project
            and own.node_class = other.node_class
            and own.device_model is not distinct from other.device_model
    where (own.rental is null or other.rental is null) and not list_has_any(own.files, other.files)
    group by own.source, month
),

in_turn as (
    select
        *,
        max(ended_at) over (
            partition by source, rental order by started_at, file, line
            rows between unbounded preceding and 1 preceding
        ) as held_until
    from rentals
    where rental is not null and coalesce(wall_hours, busy_hours) > 0
),

concurrent as (
    select
        source,
        {{ month_of('started_at') }} as month,
        'overlapping-rental' as code,
        'gap' as severity,
        min(format(
            '{}, line {} overlaps an earlier row with its id, and both count. Remove one, or '
            || 'attest the month if both were paid',
            file, line
        )) as message
    from in_turn
    where started_at < held_until
    group by all
),

-- A file's date may be a copy's. Only the times written in it show how long a rental has run.
witnessed as (
    select
        source,
        file,
        max(if(is_running, started_at, ended_at)) as shown_until
    from {{ ref('stg_sheet__rows') }}
    group by all
),

running_months as (
    select
        rentals.source,
        rentals.ended_at,
        witnessed.shown_until,
        {{ each_month_of(to_second('rentals.started_at'), to_second('rentals.ended_at')) }} as month
    from rentals
    inner join witnessed on rentals.source = witnessed.source and rentals.file = witnessed.file
    where rentals.is_running
),

running as (
    select
        source,
        month,
        if(month < {{ month_of('shown_until') }}, 'running-rental', 'assumed-end') as code,
        if(code = 'assumed-end', 'gap', 'note') as severity,
        'a rental that was still running is assumed to end on ' || ended_at::date
        || ', the date of its file'
        || if(
            code = 'assumed-end',
            '; download it again, or attest the month',
            ', and its money is shared out by that'
        ) as message
    from running_months
),

-- The reader gives such a line notes only if it looks like an accelerator.
unselected as (
    select
        source,
        {{ month_of('started_at') }} as month,
        'unselected-accelerator' as code,
        'gap' as severity,
        format(
            '`only` leaves out {}, which may be accelerators; add them, or attest the month',
            array_to_string(min(distinct notes, 3), ', ')
        ) as message,
        '`only` leaves out lines that may be accelerators' as portable_message
    from standing
    where is_other and notes is not null
    group by all
),

unmatched as (
    select distinct
        source,
        {{ month_of('started_at') }} as month,
        'nothing-selected' as code,
        'gap' as severity,
        '`only` matches no line at all; correct it, or attest the month' as message
    from standing
    anti join rentals using (source)  -- noqa: ST07
),

unowed as (
    select
        source,
        strftime(unnest(generate_series(
            {{ first_day_of('since_month') }},
            {{ first_day_of('owed_from') }} - interval 1 month,
            interval 1 month
        )), '%Y-%m') as month
    from downloads
    where
        owed_from between since_month and '9998'
        and source in (select standing.source from standing)
),

unseen as (
    select
        *,
        'closed-unowed' as code,
        'gap' as severity,
        'it has no row, and the month closed before downloads owed theirs; fetch it, or attest it'
            as message
    from unowed
    anti join {{ ref('int_typed__counted') }} using (source, month)  -- noqa: ST07
)

select * from lookalikes
union all by name
select * from concurrent
union all by name
select * from running
union all by name
select * from unselected
union all by name
select * from unmatched
union all by name
select * from unseen
