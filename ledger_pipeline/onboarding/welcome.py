"""What `init` found, and what to do next."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.onboarding.draft import Draft
from ledger_pipeline.onboarding.folder import cron_line
from ledger_pipeline.render.display import one_line
from ledger_pipeline.render.document import Document, Lines, Listing, Part, Table


def welcome(ledger: Ledger, draft: Draft, folder: Path) -> Document:
    """`folder` is as it was typed, so that the commands shown can be copied."""
    wrote = f"Wrote {ledger.settings_file}, starting in {draft.start}, in {draft.currency}."
    return Document([Lines([wrote]), *_findings(draft), *_next_steps(ledger, draft, folder)])


def _findings(draft: Draft) -> Iterator[Part]:
    if draft.sources:
        rows = [
            [name, source.settings["kind"], source.remark, one_line(", ".join(source.paths))]
            for name, source in draft.sources.items()
        ]
        yield Table(["Source", "Kind", "Found", "Path"], rows, figures=())
    for name, source in draft.sources.items():
        if source.guesses:
            yield Listing(
                f"The columns of {name} are guessed, and give {source.outcome(draft.currency)}. "
                "Check that, and each GUESS in ledger.yaml:",
                [one_line(f"{key}: {heading}") for key, heading in source.settings["map"].items()]
                + [
                    one_line(f"only {heading}: {', '.join(patterns)}")
                    for heading, patterns in source.settings.get("only", {}).items()
                ],
            )
    if draft.left_out:
        lines = [one_line(f"{name}: {why}") for name, why in draft.left_out.items()]
        yield Listing(f"Left out ({len(lines):,}):", lines)
        yield "With a `map`, a vendor's download can be added as a `sheet`, and jobs as a `job-table`."
    if questions := draft.questions():
        yield Listing(
            "The files cannot tell the following. Each is marked TO CHECK in ledger.yaml:",
            [f"{key}: {one_line(why)}" for key, why in questions.items()],
        )


def _next_steps(ledger: Ledger, draft: Draft, folder: Path) -> Iterator[Part]:
    command = shlex.join(["compute-ledger", *(["-C", str(folder)] if folder != Path() else [])])
    step = "To write the reports:"
    if not draft.is_api_only:
        yield Listing(
            "First commit a purchase trigger, before the figures can sway it. For example:",
            [f"{command} trigger commit --months 3 --rented-spend 5000"],
        )
        step = "Then:" if draft.sources else "Then add sources to ledger.yaml, or `log` rows, and:"
    yield Listing(step, [f"{command} run"])
    yield Listing(
        "To run every day without a daemon, add this line with `crontab -e`:", [cron_line(ledger)]
    )
