"""`init`, `demo` and `schema`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from ledger_pipeline.cli.common import JsonFlag, print_json, show, warn
from ledger_pipeline.cli.runs import finish
from ledger_pipeline.core.errors import UsageError
from ledger_pipeline.core.months import parse_month, this_month

app = typer.Typer()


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
    from ledger_pipeline.onboarding.welcome import welcome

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
    show(welcome(ledger, draft, folder))


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Delete an earlier demo in that folder first.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Build a synthetic lab in real file formats, and say what it should sign."""
    from ledger_pipeline.onboarding.demo.story import advise, play
    from ledger_pipeline.planning.advice.as_json import advice_json
    from ledger_pipeline.render.document import Heading, Verbatim

    def tell(line: str) -> None:
        print(line, file=sys.stderr, flush=True)

    tell("Playing out a year and a half of a synthetic lab. This takes a minute or two.")
    ledger, outcome = play(folder, replace, tell)
    tell("")
    words = advise(ledger)
    command = shlex.join(["compute-ledger", "-C", str(folder), "advise"])
    finish(
        ledger,
        outcome,
        as_json,
        every_month=True,
        more_keys={"advice": advice_json(words)},
        more_parts=[
            Heading("What to sign next"),
            words.headline,
            Verbatim(f"For the reasons, and a memo: {command} --page memo.html"),
        ],
    )


@app.command()
def schema() -> None:
    """Print the JSON Schema of ledger.yaml."""
    from ledger_pipeline.onboarding.schema import schema_text

    print(schema_text(), end="")
