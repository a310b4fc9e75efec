with odd_shapes as (
    select
        shape_key,
        bool_or(parts is null) as is_unsized,
        bool_or(may_be_sliced) as may_be_sliced
    from {{ ref('int_schedulers__shapes') }}
    where parts is null or may_be_sliced
    group by shape_key
),

logs as (
    select
        source,
        {{ to_second('max(last_at)') }} as latest_second
    from {{ ref('stg_schedulers__sightings') }}
    group by source
),

flagged as (
    select
        attempts.source,
        attempts.job_id,
        attempts.start_second,
        not (attempts.has_ended or attempts.is_runaway or attempts.is_continued)
        and attempts.until_second < logs.latest_second - 86400 as is_lost,
        -- A runaway's true end is unknown.
        case when attempts.is_runaway then attempts.start_second else attempts.until_second end
            as last_second,
        unnest([
            case when attempts.is_runaway then 'runaway' end,
            case when is_lost then 'lost' end,
            case when odd_shapes.is_unsized then 'shards' end,
            case when attempts.has_wrong_zone then 'zone' end,
            case when odd_shapes.may_be_sliced then 'mig' end,
            case when attempts.is_clipped then 'clipped' end,
            case when attempts.disagrees_with_elapsed then 'elapsed' end
        ]) as finding
    from {{ ref('int_schedulers__attempts') }} as attempts
    left join logs on attempts.source = logs.source
    left join odd_shapes on attempts.shape_key = odd_shapes.shape_key
    where
        attempts.start_second is not null
        and (
            not attempts.has_ended
            or attempts.has_wrong_zone
            or attempts.is_clipped
            or attempts.disagrees_with_elapsed
            or odd_shapes.shape_key is not null
        )
),

by_month as (
    select
        flagged.source,
        flagged.job_id,
        flagged.finding,
        -- A runaway that began before the source's first month is still named there.
        strftime(unnest(generate_series(
            date_trunc('month', {{ from_second('flagged.start_second') }}),
            {{ from_second('greatest(flagged.last_second - 1, flagged.start_second)') }},
            interval 1 month
        )), '%Y-%m') as job_month,
        sources.since_month
    from flagged
    inner join {{ source('settings', 'sources') }} as sources on flagged.source = sources.source
    where flagged.finding is not null
),

findings as (
    select
        source,
        greatest(job_month, since_month) as month,
        finding,
        job_month < since_month as is_earlier,
        case when count(*) = 1 then 'job ' else 'jobs ' end
        || array_to_string(min(job_id, 3), ', ')
        || case when count(*) > 3 then ' and ' || (count(*) - 3) || ' more' else '' end as jobs
    from by_month
    where job_month >= since_month or finding = 'runaway'
    group by source, month, finding, is_earlier
),

wordings (finding, severity, wording) as (
    values
    (
        'runaway', 'gap',
        'runaway {}, still running far past any time limit, left out; repair with '
        || '`sacctmgr show runawayjobs` or add the log with its end, or attest the month'
    ),
    ('shards', 'unresolved', '{} held GPU shards, left out until `shards_per_gpu` is set'),
    (
        'lost', 'note',
        'no export shows the end of {}, counted only as far as last seen; one may be missing'
    ),
    (
        'zone', 'unresolved',
        'the local and the UTC times of {} disagree; set `timezone` to the zone of the exports'
    ),
    ('mig', 'note', '{} may have held MIG slices, counted as whole GPUs; see `slices_per_gpu`'),
    ('clipped', 'note', '{} may have begun earlier than an export made with --truncate shows'),
    (
        'elapsed', 'note',
        'start to end differs from Elapsed for {}; start to end is counted. Unless suspension '
        || 'explains it, check `timezone`'
    )
),

jobs_named as (
    select
        findings.source,
        findings.month,
        case when findings.is_earlier then 'note' else wordings.severity end as severity,
        replace(wordings.wording, '{}', findings.jobs) as message
    from findings
    inner join wordings on findings.finding = wordings.finding
),

shared_jobs as (
    select
        source as counting_source,
        start_second,
        until_second,
        unnest(other_sources) as other_source
    from {{ ref('int_schedulers__merged') }}
),

shared_months as (
    select
        counting_source,
        other_source,
        strftime(unnest(generate_series(
            date_trunc('month', {{ from_second('start_second') }}),
            {{ from_second('greatest(until_second - 1, start_second)') }},
            interval 1 month
        )), '%Y-%m') as month
    from shared_jobs
),

repeats as (
    select
        other_source as source,
        month,
        'repeat' as severity,
        'some of its jobs are counted once, under the source ' || min(counting_source) as message
    from shared_months
    group by other_source, month
),

unreadable as (
    select
        source,
        period as month,
        'gap' as severity,
        min(concat(file, ', line ' || first_line, ': ', cause))
        || case
            when sum(line_count) > 1 then ' (and ' || (sum(line_count) - 1) || ' more)' else ''
        end
        || '; set aside until the file is fixed or the month attested' as message
    from {{ source('evidence', 'scheduler_set_aside') }}
    group by source, period
),

unsized as (
    select distinct
        source,
        month,
        'note' as severity,
        'jobs that never started are not in the queue figures; export ReqTRES too' as message
    from {{ ref('stg_schedulers__sightings') }}
    where sign = 'unsized'
)

select * from jobs_named
union all
select * from repeats
union all
select * from unreadable
union all
select * from unsized
