{{ config(materialized='ephemeral') }}

with pairs as (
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
    from {{ ref('int_schedulers__ranked') }} as worse
    inner join {{ ref('int_schedulers__ranked') }} as better
        on worse.job_id = better.job_id and worse.standing > better.standing
    where
        (
            coalesce(worse.cluster = better.cluster, true)
            -- A federation's job, whose id is at least 2^26, waits on all its clusters at once.
            or (worse.start_second is null and try_cast(worse.job_id as bigint) >= 67108864)
        )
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
)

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
