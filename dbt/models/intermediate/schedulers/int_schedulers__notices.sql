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
            case when attempts.is_runaway then 'runaway-job' end,
            case when is_lost then 'lost-end' end,
            case when odd_shapes.is_unsized then 'unsized-shards' end,
            case when attempts.has_wrong_zone then 'wrong-zone' end,
            case when odd_shapes.may_be_sliced then 'possible-mig' end,
            case when attempts.is_clipped then 'clipped-start' end,
            case when attempts.disagrees_with_elapsed then 'elapsed-differs' end
        ]) as code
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
        flagged.code,
        -- A runaway that began before the source's first month is still named there.
        {{ each_month_of('flagged.start_second', 'flagged.last_second') }} as job_month,
        sources.since_month
    from flagged
    inner join {{ source('settings', 'sources') }} as sources on flagged.source = sources.source
    where flagged.code is not null
),

findings as (
    select
        source,
        greatest(job_month, since_month) as month,
        code,
        job_month < since_month as is_earlier,
        case when count(*) = 1 then 'job ' else 'jobs ' end
        || array_to_string(min(job_id, 3), ', ')
        || case when count(*) > 3 then ' and ' || (count(*) - 3) || ' more' else '' end as jobs
    from by_month
    where job_month >= since_month or code = 'runaway-job'
    group by source, month, code, is_earlier
),

wordings (code, severity, wording) as (
    values
    (
        'runaway-job', 'gap',
        'runaway {}, still running far past any time limit, left out; repair with '
        || '`sacctmgr show runawayjobs` or add the log with its end, or attest the month'
    ),
    (
        'unsized-shards', 'unresolved',
        '{} held GPU shards, left out until `shards_per_gpu` is set'
    ),
    (
        'lost-end', 'note',
        'no export shows the end of {}, counted only as far as last seen; one may be missing'
    ),
    (
        'wrong-zone', 'unresolved',
        'the local and the UTC times of {} disagree; set `timezone` to the zone of the exports'
    ),
    (
        'possible-mig', 'note',
        '{} may have held MIG slices, counted as whole GPUs; see `slices_per_gpu`'
    ),
    (
        'clipped-start', 'note',
        '{} may have begun earlier than an export made with --truncate shows'
    ),
    (
        'elapsed-differs', 'note',
        'start to end differs from Elapsed for {}; start to end is counted. Unless suspension '
        || 'explains it, check `timezone`'
    )
),

jobs_named as (
    select
        findings.source,
        findings.month,
        findings.code,
        case when findings.is_earlier then 'note' else wordings.severity end as severity,
        replace(wordings.wording, '{}', findings.jobs) as message
    from findings
    inner join wordings on findings.code = wordings.code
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
        {{ each_month_of('start_second', 'until_second') }} as month
    from shared_jobs
),

repeats as (
    select
        other_source as source,
        month,
        'repeated-jobs' as code,
        'repeat' as severity,
        'some of its jobs are counted once, under the source ' || min(counting_source) as message
    from shared_months
    group by other_source, month
),

unreadable as (
    select
        source,
        period as month,
        'unreadable-lines' as code,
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
        'unsized-queue' as code,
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
