-- An open month never counts, so it shows the count as the last settled month left it.
select
    totals.month,
    totals.state,
    totals.owned_hours,
    totals.rented_hours,
    totals.rented_spend,
    totals.credits,
    totals.queued_hours,
    coalesce(
        if(
            totals.state = 'open'
            and (
                evaluations.answered_by is not null
                or evaluations.trigger_seq != (
                    select max(triggers.trigger_seq)
                    from {{ ref('stg_journal__triggers') }} as triggers
                    where triggers.first_month <= totals.month
                )
            ),
            0,
            evaluations.running_count
        ),
        0
    ) as running_count,
    totals.notes,
    totals.idle_hours,
    totals.row_count,
    totals.is_idle,
    totals.portable_notes,
    totals.is_assumed
from {{ ref('int_month_totals') }} as totals
asof left join {{ ref('trigger_evaluations') }} as evaluations on totals.month >= evaluations.month
order by totals.month
