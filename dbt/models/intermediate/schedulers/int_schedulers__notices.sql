with wordings (code, severity, wording) as (
    values
    (
        'runaway-job', 'gap',
        'runaway {}, still running far past any time limit, left out; add the log with its end '
        || '(on Slurm, see `sacctmgr show runawayjobs`), or attest the month'
    ),
    (
        'unsized-shards', 'unresolved',
        '{} held GPU shards, left out until `shards_per_gpu` is set'
    ),
    (
        'unsized-mig', 'unresolved',
        '{} held MIG slices that GPUs of several sizes have, left out until `nodes` gives the model'
    ),
    (
        'unknown-resource', 'unresolved',
        '{} held what may be an accelerator ({names}), left out until `gpus_per_unit` says how '
        || 'many GPUs one is, or 0'
    ),
    (
        'runaway-wait', 'gap',
        'the wait of {} is over 180 days, and is left out of the queue; correct the log '
        || '(on Slurm, see `sacctmgr show runawayjobs`), or attest the month'
    ),
    (
        'impossible-end', 'gap',
        'the end of {} contradicts the elapsed time, and the shorter is counted; correct the log '
        || 'and `restate`, or attest the month'
    ),
    (
        'lost-stop', 'note',
        '{} started again with no entry for the end of the attempt before, which is taken for a '
        || 'failed start and not counted'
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
        replace(
            replace(wordings.wording, '{}', findings.jobs),
            '{names}',
            coalesce(findings.unknown_names, '')
        ) as message
    from {{ ref('int_schedulers__findings') }} as findings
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
        min(complaint)
        || if(count(*) > 1, concat(', of ', sum(line_count), ' such lines in all'), '')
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
),

-- Jobs accumulate, so those read under an earlier `map` stand beside their new readings.
remapped as (
    select
        source,
        month,
        'changed-map' as code,
        'gap' as severity,
        'its jobs were read before and after a change of `map`, so some may count twice or as '
        || 'first read; `restate` the month, or attest it' as message
    from {{ ref('stg_schedulers__sightings') }}
    where sign like 'map:%'
    group by source, month
    having count(distinct sign) > 1
),

pod_lists as (
    select distinct
        source,
        month,
        'listed-pods' as code,
        'note' as severity,
        'kubectl lists only pods that still exist, so any that came and went between two lists '
        || 'are not counted' as message
    from {{ ref('stg_schedulers__sightings') }}
    where sign = 'map:pods'
)

select * from jobs_named
union all
select * from repeats
union all
select * from unreadable
union all
select * from unsized
union all
select * from remapped
union all
select * from pod_lists
