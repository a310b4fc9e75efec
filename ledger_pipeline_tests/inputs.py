"""Small synthetic inputs, in the syntax that users meet."""

from ledger_pipeline_tests.lab import SHEET_HEADER

RENTED, OWNED = "rented, single-GPU node", "owned, workstation GPU"
SACCT_HEADER = "JobID|Account|Partition|State|Submit|Start|End|AllocTRES\n"
CUR_HEADER = (
    "bill/BillingPeriodStartDate,bill/InvoiceId,lineItem/UsageAccountId,lineItem/LineItemType,"
    "lineItem/UsageStartDate,lineItem/UsageEndDate,lineItem/ProductCode,lineItem/UsageType,"
    "lineItem/Operation,lineItem/UsageAmount,lineItem/CurrencyCode,lineItem/UnblendedCost\n"
)


def sheet(*rows):
    """Rows of (date, hours, spend), rented unless the spend is 0."""
    return SHEET_HEADER + "".join(
        f'{day},p,"{RENTED if spend else OWNED}",training,{hours} (wall-clock),{spend},\n'
        for day, hours, spend in rows
    )


def sacct(*jobs):
    """Jobs of (id, day, hours, GPUs), each starting at midnight and shorter than a day."""
    return SACCT_HEADER + "".join(
        f"{job}|vision|gpu|COMPLETED|{day}T00:00:00|{day}T00:00:00|{day}T{hours:02}:00:00|"
        + (f"cpu=1,gres/gpu={gpus}\n" if gpus else "cpu=1\n")
        for job, day, hours, gpus in jobs
    )


def cur(*lines):
    """Invoiced lines of (day, hours, cost) on g5.xlarge, which has one GPU."""
    return CUR_HEADER + "".join(
        f"{day[:7]}-01T00:00:00Z,77,111,Usage,{day}T00:00:00Z,{day}T23:00:00Z,AmazonEC2,"
        f"BoxUsage:g5.xlarge,RunInstances,{hours},USD,{cost}\n"
        for day, hours, cost in lines
    )


def log_line(day, hours, spend, clock="wall-clock"):
    return (
        f"log --date {day} --project p --node '{RENTED}' --purpose training "
        f"--hours {hours} --clock {clock} --spend {spend}"
    )


def configure(lab, *sources, start="2026-01", extra=""):
    known = {
        "typed": "{kind: sheet, path: rows.csv}",
        "cluster": "{kind: slurm, path: logs, timezone: UTC}",
        "aws": "{kind: aws-cur, path: bills}",
    }
    lines = [f"  {s}: {known[s]}" if s in known else f"  {s}" for s in sources]
    lab.write("ledger.yaml", "\n".join([f"fleet: lab\nstart: {start}\nsources:", *lines, extra]))
