select * from {{ ref('stg_journal__triggers') }}
order by recorded_at, trigger_seq
