-- It only warns: a source with a fault posts nothing, and the others go on.
{{ config(severity='warn') }}

select * from {{ ref('observed_faults') }}
