"""Errors that are the user's to fix, and so are shown without a traceback."""


class LedgerError(Exception):
    """Bad data or a refusal. The message gives the cause and what to do about it."""

    def __init__(self, cause: str, *, file: object = None, line: int | None = None) -> None:
        self.cause, self.file, self.line = cause, file, line
        super().__init__(located(cause, file, line))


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
