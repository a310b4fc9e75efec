"""What the product is measured against: bare queries, a pandas script and two other tools."""

import subprocess
import sys
from pathlib import Path

import duckdb

IMPORTS = [sys.executable, "-c", "import dagster, dagster_dbt, dbt.cli.main"]

_DUCKDB = """
import duckdb, sys
db = duckdb.connect()
db.execute("set enable_progress_bar = false")
print(db.execute(sys.argv[1]).fetchone()[0])
"""
_PANDAS = """
import glob, sys, pandas
columns = ["line_item_usage_type", "line_item_usage_amount"]
bill = pandas.concat(pandas.read_csv(name, usecols=columns) for name in glob.glob(sys.argv[1]))
print(8 * bill[bill.line_item_usage_type.str.endswith("p4d.24xlarge")].line_item_usage_amount.sum())
"""


def bare_sacct(folder: Path) -> list[str]:
    sql = f"""
        select sum(try_cast(regexp_extract(AllocTRES, 'gres/gpu=(\\d+)', 1) as int) * ElapsedRaw::bigint) / 3600
        from read_csv('{folder}/*', delim = '|', quote = '', all_varchar = true)
        where JobID not like '%.%'
    """
    return [sys.executable, "-c", _DUCKDB, sql]


def bare_cur(folder: Path) -> list[str]:
    sql = f"""
        select 8 * sum(line_item_usage_amount::decimal(38, 9))
        from read_csv('{folder}/*', all_varchar = true)
        where line_item_usage_type like '%BoxUsage:p4d.24xlarge'
    """
    return [sys.executable, "-c", _DUCKDB, sql]


def pandas_cur(folder: Path) -> list[str]:
    return [sys.executable, "-c", _PANDAS, f"{folder}/*"]


def convert_to_focus(folder: Path) -> list[str]:
    """It fails on the text times of a CUR 2.0 CSV, so it gets the same lines as Parquet."""
    parquet = folder.with_name("bill.parquet")
    with duckdb.connect() as db:
        db.execute(f"""
            copy (
                select columns('_date$')::timestamp, columns(lambda name: name not like '%_date')
                from read_csv('{folder}/*')
            ) to '{parquet}'
        """)
    source = [
        "--data-format",
        "parquet",
        "--parquet-data-format",
        "file",
        "--data-path",
        str(parquet),
    ]
    return [
        tool("focus-converter"),
        "convert",
        "--provider",
        "aws",
        *source,
        "--export-path",
        f"{folder.parent}/focus/",
    ]


def tool(name: str) -> str:
    """slurm2sql or focus-converter, in an environment of their own under `.tools/`."""
    home = Path(__file__).parents[1] / ".tools" / "peers"
    if not (home / "bin" / name).exists():
        uv = Path(sys.executable).with_name("uv")
        subprocess.run(
            [uv, "venv", "--quiet", "--clear", "--python", sys.executable, home], check=True
        )
        # focus-converter does not start with newer releases of the last two.
        wanted = ["slurm2sql", "focus-converter", "multimethod<2", "click<8.2"]
        subprocess.run(
            [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", home, *wanted],
            check=True,
        )
    return str(home / "bin" / name)
