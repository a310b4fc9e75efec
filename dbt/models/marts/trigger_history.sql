select * from {{ ref('stg_journal__triggers') }}
order by trigger_seq
