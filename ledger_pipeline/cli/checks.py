"""`verify` and `doctor`."""

from typing import Annotated

import typer

from ledger_pipeline.cli.common import JsonFlag, complain, open_ledger, print_json
from ledger_pipeline.render import display

app = typer.Typer()


@app.command()
def verify(
    context: typer.Context,
    checkpoint: Annotated[
        str | None,
        typer.Option(metavar="SEQ:HASH", help="A head kept elsewhere, such as in an old report."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check the journal's chain, the evidence, accepted decisions and closed reviews."""
    from ledger_pipeline.decisions.integrity import page_faults
    from ledger_pipeline.journal import verification

    result = verification.verify(open_ledger(context), page_faults, checkpoint)
    for fault in result.faults:
        complain(fault)
    if as_json:
        print_json({"is_ok": not result.faults, **vars(result)})
    elif not result.faults:
        files = display.counted(result.evidence_files, "evidence file")
        print(f"Verified {display.counted(result.commits, 'commit')} and {files}.")
        print(f"Journal head: {result.head}")
    raise typer.Exit(1 if result.faults else 0)


@app.command()
def doctor(context: typer.Context, as_json: JsonFlag = False) -> None:
    """Try every source and alert target, and say what is wrong."""
    from ledger_pipeline.onboarding.doctor import examine

    findings = []
    for finding in examine(open_ledger(context)):
        findings.append(finding)
        if not as_json:
            mark = "warn" if finding.is_warning else "ok  " if finding.is_ok else "FAIL"
            print(f"{mark}  {finding.subject}: {finding.detail}", flush=True)
    if as_json:
        print_json([vars(finding) for finding in findings])
    raise typer.Exit(0 if all(finding.is_ok for finding in findings) else 1)
