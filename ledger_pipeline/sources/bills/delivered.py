"""SQL that turns the scanned lines of one billing period into its facts."""

from ledger_pipeline.sources.bills.lines import AMOUNT, LABELS, QUANTITIES, TERMS

# A part is one usage month of one billing period. Net amounts already have discounts taken off,
# so a discount's own line counts only against gross ones. Where no line is a discount's, as in
# CUR 2.0, a column tells it.
_UNLISTED_DISCOUNT = "if(bool_or(is_discount) over (), 0, coalesce(discount, 0))"
DELIVERED = f"""
    create or replace temp table delivered as
    select
        * replace (
            billed_cost + {_UNLISTED_DISCOUNT} as billed_cost,
            case
                when is_discount and coalesce(
                    bool_or(has_net) filter (not is_discount)
                        over (partition by labels ->> {LABELS.index("meter")}),
                    bool_or(has_net) over ()
                ) then 0
                when not has_net and effective_cost = billed_cost
                    then effective_cost + {_UNLISTED_DISCOUNT}
                else effective_cost
            end as effective_cost
        ),
        strftime(usage_start_at, '%Y-%m') as usage_month,
        concat_ws('/', period, usage_month, nullif(batch, '')) as part
    from scanned
    where period = $period and list_contains($numbers, number)
"""

# Whether a line of another billing period has a bearing on the months wanted.
IS_NEAR = """(
    usage_start_at < $end
    and (usage_start_at >= $start or (labels is not null and (usage_end_at > $start or $has_lumps)))
)"""

_FACT = "period, part, usage_start_at, usage_end_at, provider, line_type, currency"
_SUMS = "".join(
    f"sum({name}) as {name}, " for name in (*QUANTITIES, "billed_cost", "effective_cost", "lines")
)
LINE_FACTS = f"""
    select
        {_FACT},
        {"".join(f"labels ->> {place} as {name}, " for place, name in enumerate(LABELS))}
        {_SUMS}
        max(machine_quantity) as machine_quantity,
        if(bool_or(list_cost is not null or contains(terms, '"')), list_sort(list(struct_pack(
            {"".join(f"{name} := terms ->> {place}, " for place, name in enumerate(TERMS))}
            quantity := weight::{AMOUNT},
            cost := effective_cost::{AMOUNT},
            list_cost := list_cost::{AMOUNT}
        ))), null) as pricing
    from (
        select
            {_FACT}, labels, terms, {_SUMS}
            max(machine_quantity) as machine_quantity,
            -- The only hours of a reservation's fee are those that went unused.
            sum(if(
                lower(line_type) = 'rifee', unused_quantity, coalesce(quantity, pricing_quantity)
            )) as weight,
            if(count(list_cost) = count(*), sum(list_cost), null) as list_cost
        from delivered
        where labels is not null and list_contains($parts, part)
        group by {_FACT}, labels, terms
    )
    group by {_FACT}, labels
"""

# A fee or tax for the whole month is written on its first day. So may a month-long usage line be,
# which therefore shows nothing in a bill that is otherwise metered day by day.
# A purchase gets its own invoice early, so it is the usage that must be invoiced.
TOTAL_FACTS = """
    select
        period, part, period as billing_month, usage_month, currency,
        sum(lines) as lines,
        sum(billed_cost) as billed_total,
        sum(effective_cost) as effective_total,
        coalesce(sum(lines) filter (labels is null), 0) as other_lines,
        coalesce(sum(billed_cost) filter (labels is null), 0) as other_billed,
        coalesce(sum(effective_cost) filter (labels is null), 0) as other_effective,
        least($last_day, last_day(min(usage_start_at)), coalesce(max(
            if(
                is_usage and (usage_end_at - usage_start_at < interval 27 days or (
                    select count(distinct usage_start_at::date) < 7 from delivered where is_usage
                )),
                greatest(usage_start_at, usage_end_at - interval 1 second),
                usage_start_at
            )
        ) filter (is_metered), date_trunc('month', min(usage_start_at)))::date) as last_usage_date,
        (
            select coalesce(bool_and(is_invoiced) filter (is_usage), bool_and(is_invoiced))
            from delivered
        ) as is_invoiced,
        (select sum(lines) from delivered) as delivered_lines,
        $exports as exports,
        $files as files,
        $places as places,
        $ends_cleanly as ends_cleanly,
        list_sort(
            list(distinct usage_start_at::date) filter (has_any_range and is_usage and is_metered)
        ) as usage_dates
    from delivered
    where list_contains($parts, part)
    group by period, part, usage_month, currency
"""
