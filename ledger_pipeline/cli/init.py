"""`init` and `schema`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from ledger_pipeline.cli.common import JsonFlag, print_json, print_table, warn
from ledger_pipeline.core.errors import UsageError
from ledger_pipeline.core.months import parse_month, this_month
from ledger_pipeline.render import display

if TYPE_CHECKING:
    from ledger_pipeline.onboarding.draft import Draft

app = typer.Typer()

_MOST_FILES_LISTED = 20


class _ManyAfterFrom(TyperCommand):
    """Reads `--from A B`, as a shell expands `--from *.csv`, as `--from A --from B`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words: list[str] = []
        for word in args:
            follows_path = words[-2:-1] == ["--from"] or "".join(words[-1:]).startswith("--from=")
            words += ["--from", word] if follows_path and not word.startswith("-") else [word]
        return super().parse_args(ctx, words)


@app.command(cls=_ManyAfterFrom)
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="It may hold other files.")],
    paths: Annotated[
        list[Path] | None,
        typer.Option("--from", metavar="PATH...", help="Exports, or folders of them, after DIR."),
    ] = None,
    start: Annotated[
        str | None,
        typer.Option(
            metavar="YYYY-MM", help="Default: the earliest month in the files, else this one."
        ),
    ] = None,
    api_only: Annotated[
        bool, typer.Option("--api-only", help="For a project that uses only managed APIs.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Start a ledger; with --from, recognise files and write their sources."""
    from ledger_pipeline.journal.ledger import Ledger
    from ledger_pipeline.onboarding.folder import cron_line, folders_taken_over, start_ledger

    first = None if start is None else parse_month(start)
    if first and first > this_month():
        raise UsageError(f"--start {first} has not begun yet")
    if paths and api_only:
        raise UsageError("an API-only ledger has no usage to read; leave out --from or --api-only")
    ledger = Ledger(folder)
    for name in folders_taken_over(ledger):
        warn(f"{name}/ is one of a ledger's own folders: it is written to, never collected")
    draft = start_ledger(ledger, paths or [], first, is_api_only=api_only)
    if as_json:
        print_json({"settings": ledger.settings_file, **draft.as_json(), "cron": cron_line(ledger)})
        return
    print(f"Wrote {ledger.settings_file}, starting in {draft.start}, in {draft.currency}.")
    _print_findings(draft)
    _print_next_steps(folder, draft, cron_line(ledger))


def _print_findings(draft: "Draft") -> None:
    if draft.sources:
        rows = [
            [
                name,
                source.settings["kind"],
                source.remark,
                display.one_line(", ".join(source.paths)),
            ]
            for name, source in draft.sources.items()
        ]
        print()
        print_table(["Source", "Kind", "Found", "Path"], rows)
    if files := draft.unrecognised:
        print(f"\nNot recognised, and left out ({len(files):,}):")
        for name in files[:_MOST_FILES_LISTED]:
            print(f"  {display.one_line(name)}")
        if files[_MOST_FILES_LISTED:]:
            print("  ... --json lists them all")
        print("A vendor's usage download can be added as a `sheet` source with a `map`.")
    if questions := draft.questions():
        print("\nThe files cannot tell the following. Each is marked TO CHECK in ledger.yaml:")
        for key, why in questions.items():
            print(f"  {key}: {display.one_line(why)}")


def _print_next_steps(folder: Path, draft: "Draft", cron: str) -> None:
    command = shlex.join(["compute-ledger", *(["-C", str(folder)] if folder != Path() else [])])
    step = "To write the reports:"
    if not draft.is_api_only:
        print("\nFirst commit a purchase trigger, before the figures can sway it. For example:")
        print(f"  {command} trigger commit --months 3 --rented-spend 5000")
        step = "Then:" if draft.sources else "Then add sources to ledger.yaml, or `log` rows, and:"
    print(f"\n{step}\n  {command} run")
    print(f"\nTo run every day without a daemon, add this line with `crontab -e`:\n  {cron}")


@app.command()
def schema() -> None:
    """Print the JSON Schema of ledger.yaml."""
    from ledger_pipeline.onboarding.schema import schema_text

    print(schema_text(), end="")
