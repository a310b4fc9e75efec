-- More devices in use than are owned means a stale inventory or hours counted twice.
{{ config(severity='warn') }}

select * from {{ ref('int_notices') }}
where code = 'over-inventory'
