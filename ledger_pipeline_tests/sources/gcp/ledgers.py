"""A lab with one gcp-billing source, and what it comes to."""

from ledger_pipeline_tests.sources.gcp.bigquery_stand_in import TABLE


def from_files(lab, keys="", more="", start="2026-03"):
    lab.at("2026-05-20")
    lab.settings(
        f"fleet: synthetic\nstart: {start}\n{more}\n"
        f"sources:\n  gcp: {{kind: gcp-billing, path: extracts, {keys}}}\n"
    )


def from_table(lab, bigquery, keys="", more=""):
    lab.at("2026-05-20")
    lab.settings(
        f"fleet: synthetic\nstart: 2026-03\n{more}\nsources:\n"
        f"  gcp: {{kind: gcp-billing, table: {TABLE}, endpoint: '{bigquery.url}', {keys}}}\n"
    )


def totals(lab, month="2026-03"):
    """Rented hours and spend."""
    sql = "select rented_hours::double, rented_spend::double from monthly_rollup where month = ?"
    return lab.query(sql, [month])[0]


def states(lab):
    return dict(lab.query("select month, state from monthly_rollup"))


def notes(lab, month="2026-03"):
    return lab.query("select notes from monthly_rollup where month = ?", [month])[0][0] or ""


def by(lab, column):
    """Hours and spend for each value of a column of the ledger's rows."""
    rows = lab.query(f"""
        select {column}, sum(device_hours)::double, sum(spend)::double
        from ledger_rows where purpose <> 'NOT-RUN' group by 1
    """)
    return {value: (hours, spend) for value, hours, spend in rows}


def reconciled(lab):
    return lab.query("""
        select billing_month, lines, bill_total::double, accelerator_total::double,
            other_total::double
        from bill_reconciliation order by 1
    """)
