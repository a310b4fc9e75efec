"""Decision pages on disk: finding them, reading their front matter and stamping it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.limits import MEBIBYTE
from ledger_pipeline.files.text import decode
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.settings.yamltext import ParsedYaml, parse_yaml

MOST_PAGE_BYTES = 4 * MEBIBYTE
_FENCES = ("---", "...")


@dataclass(frozen=True)
class Page:
    name: str
    """Its path within the ledger folder."""
    text: str
    document: ParsedYaml
    closing_fence: int
    """The index of the line that ends the front matter."""

    @property
    def data(self) -> dict[str, Any]:
        return self.document.data

    @property
    def body(self) -> str:
        return "\n".join(self.text.split("\n")[self.closing_fence + 1 :]).strip()

    @property
    def rationale(self) -> str:
        """The body without its title and comments."""
        return re.sub(r"\A\s*# .*|<!--(?s:.*?)(-->|\Z)", "", self.body).strip()

    @property
    def title(self) -> str:
        heading = re.match(r"# +(.+)", self.body)
        return str(self.data.get("title") or (heading[1] if heading else self.data.get("id", "")))

    def stamped(self, status: str, **keys: str | None) -> str:
        """The text with another status and these keys below it; all other lines stay."""
        lines = self.text.split("\n")
        index = self.document.line_of(("status",)) - 1
        line = lines[index].replace("\xa0", " ")
        written = re.fullmatch(r"( *)['\"]?status['\"]? *: *['\"]?\w+['\"]?\s*(#.*)?", line)
        if not written:
            cause = "give `status` a line of its own, so that the ledger can keep it up to date"
            raise LedgerError(cause, file=self.name, line=index + 1)
        stamps = {key: value for key, value in {"status": status, **keys}.items() if value}
        lines[index] = "\n".join(f"{written[1]}{k}: {scalar(v)}" for k, v in stamps.items())
        # A page copied from an accepted one, or stamped just before a crash, has them already.
        stale = {self.document.lines.get((key,)) for key in keys}
        return "\n".join(line for number, line in enumerate(lines, 1) if number not in stale)


def scalar(value: object) -> str:
    """Any text as one YAML value on one line, quoted only if it has to be."""
    text = " ".join(str(value).split())
    if re.fullmatch(r"\w[\w ./()-]*", text) and text.lower() != "null":
        return text
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=10**9).strip()


def page_text(path: Path, name: str) -> str:
    """With plain line ends and no byte-order mark, however an editor or git left it."""
    if path.stat().st_size > MOST_PAGE_BYTES:
        cause = f"a page may hold {MOST_PAGE_BYTES // MEBIBYTE} MiB; attach the rest as evidence"
        raise LedgerError(cause, file=name)
    return decode(path.read_bytes(), name)


def parse_page(text: str, name: str) -> Page:
    # Text copied from a web page is indented with no-break spaces, which YAML takes for letters.
    lines = [line.rstrip() for line in text.replace("\xa0", " ").split("\n")]
    opening = next((index for index, line in enumerate(lines) if line), 0)
    closing = next((i for i in range(opening + 1, len(lines)) if lines[i] in _FENCES), None)
    if lines[opening] != "---" or closing is None:
        cause = "it must start with front matter, between two lines of `---`"
        raise LedgerError(cause, file=name, line=opening + 1)
    document = parse_yaml("\n".join(lines[opening + 1 : closing]), name, opening + 2)
    document.data = {} if document.data is None else document.data
    if not isinstance(document.data, dict):
        cause = "the front matter must be lines of `key: value`"
        raise LedgerError(cause, file=name, line=opening + 2)
    return Page(name, text, document, closing)


def read_page(ledger: Ledger, path: Path) -> Page:
    name = ledger.name_of(path)
    return parse_page(page_text(path, name), name)


def page_files(ledger: Ledger) -> list[Path]:
    found = ledger.decisions_folder.glob("[!.]*")
    return sorted(path for path in found if path.suffix.lower() == ".md" and path.is_file())


def read_pages(ledger: Ledger) -> tuple[list[Page], dict[str, LedgerError]]:
    """The pages, and why the others cannot be read. A README without front matter is neither."""
    pages, broken = [], {}
    for path in page_files(ledger):
        name = ledger.name_of(path)
        try:
            text = page_text(path, name)
            if text.lstrip().startswith("---") or re.match(r"[A-Za-z]+-\d", path.name):
                pages.append(parse_page(text, name))
        except LedgerError as error:
            broken[name] = error
    return pages, broken


def is_named_for(name: str, decision_id: str) -> bool:
    """Whether a file name starts with the id, as `CDR-0001-reserve.md` does."""
    return bool(re.match(rf"{re.escape(decision_id)}[-_. ]", Path(name).name, re.IGNORECASE))


def find_page(ledger: Ledger, wanted: str) -> Page:
    """By its id or its file's name."""
    pages, broken = read_pages(ledger)
    file_name = Path(wanted).name
    found = [page for page in pages if str(page.data.get("id")).lower() == wanted.lower()] or [
        page
        for page in pages
        if Path(page.name).name == file_name or is_named_for(page.name, wanted)
    ]
    if len(found) > 1:
        names = " and ".join(page.name for page in found)
        raise LedgerError(f"{wanted} names more than one page: {names}. Give each its own id")
    if found:
        return found[0]
    for name, error in broken.items():
        if Path(name).name == file_name or is_named_for(name, wanted):
            raise error
    known = ", ".join(str(page.data["id"]) for page in pages if "id" in page.data)
    hint = f"The records are: {known}" if known else "Start one with `decision new TITLE`"
    unread = "".join(f"\n{error}" for error in broken.values())
    raise LedgerError(f"there is no decision {wanted} in decisions/. {hint}{unread}")
