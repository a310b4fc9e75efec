{{ config(materialized='table') }}

with jobs as (
    select
        job_id,
        raw_id,
        state
    from {{ source('evidence', 'scheduler_jobs') }}
),

repeated as (
    select job_id from jobs
    group by job_id
    having count(*) > 1
),

-- An export without JobID knows array task 15_0 only as 18.
aliased as (
    select unnest([jobs.job_id, jobs.raw_id]) as job_id
    from jobs
    where jobs.raw_id is not null and jobs.raw_id in (select plain.job_id from jobs as plain)
),

unstarted_arrays as (
    select distinct split_part(job_id, '_', 1) as array_id
    from jobs
    where ends_with(job_id, '[]')
),

tasks as (
    select job_id from jobs
    where
        contains(job_id, '_')
        and split_part(job_id, '_', 1) in (select array_id from unstarted_arrays)
)

select job_id from repeated
union
select job_id from aliased
union
select job_id from tasks
union
select job_id from jobs
where state = 'RESTARTED'
union
select job_id from {{ source('evidence', 'scheduler_stops') }}
where state = 'SUSPENDED'
