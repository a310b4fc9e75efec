-- Every line that a reader kept is counted once among the classes.
with counts as (
    select
        source,
        lines
    from {{ source('evidence', 'bill_lines') }}
    where source in (select sources.source from {{ source('settings', 'sources') }} as sources)
    union all
    select
        source,
        lines
    from {{ ref('stg_gcp__charges') }}
    where not is_download
    union all
    select
        source,
        -lines as lines
    from {{ ref('int_bills__lines') }}
    where
        line_class in (
            'device-time', 'device-money', 'prepaid-lump', 'not-accelerator', 'unexplained'
        )
)

select source from counts
group by source
having sum(lines) <> 0
