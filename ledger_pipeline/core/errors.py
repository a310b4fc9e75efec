"""Errors that are the user's to fix, and so are shown without a traceback."""

from enum import StrEnum


class Problem(StrEnum):
    """The faults that code tells apart. It branches on these, never on a message's words."""

    OPEN_DATE_ORDER = "open-date-order"
    WRONG_DATE_ORDER = "wrong-date-order"
    OPEN_DECIMAL_MARK = "open-decimal-mark"
    NO_TABLE = "no-table"


_SETTLED_BY = {Problem.OPEN_DATE_ORDER: "date_order", Problem.OPEN_DECIMAL_MARK: "decimal_mark"}


class LedgerError(Exception):
    """Bad data or a refusal. The message gives the cause and what to do about it."""

    def __init__(
        self,
        cause: str,
        *,
        file: object = None,
        line: int | None = None,
        code: Problem | None = None,
    ) -> None:
        self.cause, self.file, self.line, self.code = cause, file, line, code
        super().__init__(located(cause, file, line))

    def at(self, file: object, line: int | None = None) -> "LedgerError":
        """The same problem, with its place."""
        return LedgerError(self.cause, file=file, line=line, code=self.code)

    def about(self, subject: str) -> "LedgerError":
        """The same problem, led by the column or row that has it."""
        cause = f"{subject}: {self.cause}"
        return LedgerError(cause, file=self.file, line=self.line, code=self.code)

    @property
    def open_settings(self) -> dict[str, str]:
        """The source's key that would settle an ambiguity, with the reason; else empty."""
        return {_SETTLED_BY[self.code]: self.cause} if self.code in _SETTLED_BY else {}


class SourceMissing(LedgerError):
    """A source has nothing to read, which is never the same as having no usage."""


class UsageError(LedgerError):
    """A command was called wrongly, whatever the ledger holds."""


def located(cause: str, file: object = None, line: int | None = None) -> str:
    """Spell a cause as `rows.csv, line 3: cause`."""
    place = [str(file)] if file is not None else []
    if line is not None:
        place.append(f"line {line}")
    return f"{', '.join(place)}: {cause}" if place else cause
