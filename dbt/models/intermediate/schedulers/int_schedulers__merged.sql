{{ config(materialized='table') }}

with contested as (
    select * from {{ ref('stg_schedulers__jobs') }}
    where job_id in (select job_id from {{ ref('int_schedulers__rivals') }})
),

aliases as (
    select
        raw_id,
        start_second,
        min(job_id) as job_id
    from contested
    where raw_id is not null
    group by raw_id, start_second
),

owed as (
    select
        contested.* replace (coalesce(aliases.job_id, contested.job_id) as job_id),
        greatest(
            coalesce(contested.start_second, contested.submit_second),
            {{ to_second("(sources.since_month || '-01')::date") }}
        ) as owed_from,
        least(
            contested.until_second,
            {{ to_second("(sources.until_month || '-01')::date + interval 1 month") }}
        ) as owed_until
    from contested
    inner join {{ source('settings', 'sources') }} as sources on contested.source = sources.source
    left join aliases
        on contested.job_id = aliases.raw_id and contested.start_second = aliases.start_second
),

-- Of two records of one attempt, the one that stands first here is kept.
ranked as materialized (
    select
        *,
        row_number() over (
            order by
                start_second is null asc,
                has_ended desc,
                owed_until - owed_from desc,
                until_second - start_second desc,
                source asc,
                is_local asc,
                has_eligible desc,
                submit_second is null asc,
                account is null asc,
                hosts is null asc,
                exported_at desc,
                hash(owed) asc
        ) as standing
    from owed
),

pairs as (
    select
        worse.standing,
        better.standing as better_standing,
        if(worse.start_second is not null, nullif(worse.source, better.source), null)
            as other_source,
        worse.start_second is null as is_unstarted,
        worse.is_local != better.is_local as spans_clocks,
        worse.start_second - better.start_second as start_gap,
        worse.submit_second - better.submit_second as submit_gap,
        submit_gap = worse.submit_shift - better.submit_shift as is_written_alike,
        better.start_second >= worse.submit_second as has_started_since,
        worse.is_steady and better.is_steady as is_steady,
        -- A spreadsheet may have dropped the seconds from one of the two.
        (
            coalesce(worse.start_second % 60, 0) + coalesce(worse.submit_second % 60, 0) = 0
            or coalesce(better.start_second % 60, 0) + coalesce(better.submit_second % 60, 0) = 0
        ) and coalesce(abs(submit_gap) < 60, not is_unstarted) as may_lack_seconds,
        abs(worse.until_second - better.until_second) < 60
        and coalesce(worse.state = better.state, true) as ends_alike,
        worse.has_ended,
        if(
            worse.has_ended,
            start_gap = worse.until_second - better.until_second
            and coalesce(worse.state = better.state, true),
            coalesce(better.state not in ('REQUEUED', 'RESIZING', 'PREEMPTED'), true)
        ) as runs_alike
    from ranked as worse
    inner join ranked as better on worse.job_id = better.job_id and worse.standing > better.standing
    where
        coalesce(worse.cluster = better.cluster, true)
        -- Two sources may be two clusters, so their records must agree in all that both say.
        and (
            worse.source = better.source
            or (
                (worse.start_second is null or worse.gres = better.gres)
                and coalesce(worse.account = better.account, true)
                and coalesce(worse.hosts = better.hosts, true)
                and (not worse.has_ended or abs(worse.until_second - better.until_second) < 60)
                -- Where one source ends and the next begins, each keeps its own part of a job.
                and (
                    worse.start_second is null
                    or worse.owed_from = better.owed_from
                    or greatest(worse.owed_from, better.owed_from)
                    < least(worse.owed_until, better.owed_until)
                )
            )
        )
),

matches as (
    select * from pairs
    where
        (start_gap = 0 and coalesce(abs(submit_gap) in (0, 3600), true))
        or (is_unstarted and coalesce(submit_gap = 0 or is_written_alike, has_started_since))
        or (
            may_lack_seconds
            and (is_unstarted or abs(start_gap) < 60)
            and if(has_ended, ends_alike, runs_alike)
        )
        -- The same job on two clocks, one of them read in the wrong zone.
        or (
            spans_clocks
            and (is_unstarted or (runs_alike and coalesce(start_gap = submit_gap, true)))
            and coalesce(start_gap, submit_gap) % 900 = 0
            and abs(coalesce(start_gap, submit_gap)) <= 14 * 3600
        )
),

superseded as (
    select
        standing,
        -- Elapsed cannot place a job that lies wholly in a repeated hour, even in the right zone.
        bool_and(coalesce(abs(start_gap) > if(is_steady, 0, 3600), false)) as has_wrong_zone
    from matches
    group by standing
),

shared as (
    select
        better_standing as standing,
        list(distinct other_source order by other_source) as other_sources
    from matches
    where other_source is not null
    group by better_standing
),

kept as (
    select
        ranked.*,
        shared.other_sources
    from ranked
    left join shared on ranked.standing = shared.standing
    where ranked.standing not in (select superseded.standing from superseded)
),

-- Unstarted tasks are out of date once one of them has started. Running ones use up the throttle.
arrays as (
    select
        waiting.standing,
        not bool_or(waiting.has_ended)
        and bool_or(coalesce(tasks.start_second, tasks.until_second) > waiting.until_second)
            as is_stale,
        count_if(
            tasks.start_second <= waiting.until_second
            and tasks.until_second >= waiting.until_second
        ) as running_tasks
    from kept as waiting
    inner join kept as tasks
        on
            waiting.source = tasks.source
            and split_part(waiting.job_id, '_', 1) = split_part(tasks.job_id, '_', 1)
            and waiting.submit_second = tasks.submit_second
            and waiting.standing != tasks.standing
    where ends_with(waiting.job_id, '[]')
    group by waiting.standing
),

sequenced as (
    select
        kept.* replace (
            kept.task_limit - least(coalesce(arrays.running_tasks, 0), kept.task_limit)
                as task_limit
        ),
        -- Records of one submission overlap only as pieces cut by --truncate.
        max(kept.until_second) filter (kept.start_second is not null) over (
            partition by kept.source, kept.job_id, kept.submit_second
            order by kept.start_second, kept.standing
            rows between unbounded preceding and 1 preceding
        ) as earlier_until,
        lag(kept.until_second) over history as previous_until,
        lag(kept.state) over history as previous_state,
        lag(kept.cluster) over history != kept.cluster as is_elsewhere
    from kept
    left join arrays on kept.standing = arrays.standing
    where arrays.is_stale is not true
    window history as (
        partition by kept.source, kept.job_id
        order by kept.start_second, kept.standing
    )
),

joined as (
    select
        *,
        start_second as recorded_start,
        case
            when start_second is not null and is_elsewhere is not true then earlier_until
        end as held_until,
        coalesce(
            (previous_state = 'RESIZING' and previous_until = start_second)
            or (held_until >= start_second and previous_state not in ('REQUEUED', 'PREEMPTED')),
            false
        ) as is_continuation
    from sequenced
),

trimmed as (
    select
        * replace (
            -- PBS keeps a job's first eligible time through every rerun.
            case
                when wait_second is not null then greatest(wait_second, held_until)
            end as wait_second,
            greatest(start_second, held_until) as start_second
        ),
        coalesce(
            lead(is_continuation) over (
                partition by source, job_id order by recorded_start, standing
            ),
            false
        ) as is_continued
    from joined
    where held_until is null or until_second > held_until or recorded_start >= held_until
),

wrong_zones as (
    select distinct
        ranked.source,
        ranked.job_id
    from ranked
    inner join superseded on ranked.standing = superseded.standing
    where superseded.has_wrong_zone
)

select
    trimmed.* exclude (
        owed_from, owed_until, standing, earlier_until, previous_until, previous_state,
        is_elsewhere, held_until, recorded_start
    ),
    wrong_zones.job_id is not null as has_wrong_zone
from trimmed
left join wrong_zones on trimmed.source = wrong_zones.source and trimmed.job_id = wrong_zones.job_id
