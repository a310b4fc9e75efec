with needs as (
    select
        shape_key,
        device_model,
        if(count(parts) = count(*), sum(parts), null)::bigint as parts
    from {{ ref('int_schedulers__shapes') }}
    group by shape_key, device_model
)

select
    attempts.source,
    needs.device_model,
    attempts.job_id,
    coalesce(attempts.wait_second, attempts.start_second) as arrival_second,
    attempts.wait_second is not null as has_wait,
    attempts.start_second,
    attempts.until_second,
    attempts.limit_seconds,
    needs.parts,
    {{ parts_per_device() }} as parts_per_device,
    needs.parts is not null and not attempts.is_runaway as is_measured
from {{ ref('int_schedulers__attempts') }} as attempts
inner join needs on attempts.shape_key = needs.shape_key
where arrival_second is not null and needs.parts is distinct from 0
