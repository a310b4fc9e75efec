"""Laying out a written answer in the terminal."""

import shutil
import sys
import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ledger_pipeline.cli.common import print_table

if TYPE_CHECKING:
    from ledger_pipeline.render.passages import Passage


def print_passages(passages: Iterable["Passage"]) -> None:
    from ledger_pipeline.render.passages import Bullet, Command, Heading, Table

    before = None
    for passage in passages:
        if (
            before
            and not isinstance(before, Heading)
            and not type(before) is type(passage) is Bullet
        ):
            print()
        match passage:
            case Heading(text):
                print(f"{text}\n{'=' * len(text)}")
            case Table(headings, rows, text_columns):
                print_table(headings, rows, set(headings[1:]) - set(text_columns))
            case Bullet(text):
                print(_wrapped(f"- {text}", indent="  "))
            case Command(text):
                print(text)
            case str(text):
                print(_wrapped(text))
        before = passage


def _wrapped(text: str, indent: str = "") -> str:
    if not sys.stdout.isatty():
        return text
    width = min(shutil.get_terminal_size().columns, 100)
    return textwrap.fill(
        text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
