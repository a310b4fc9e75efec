"""What the two kinds of job table have in common: a `map`'s, and kubectl's."""

from abc import abstractmethod

from ledger_pipeline.core.duck import Connection
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.relation import Relation
from ledger_pipeline.files.shape import Shape

TIMES = ("submit", "eligible", "start", "end")
NUMBERS = ("devices", "milli", "elapsed", "limit")


class JobShape(Shape):
    """It serves for one file."""

    def __init__(self) -> None:
        self.damaged: dict[int | None, LedgerError] = {}
        self.set_aside = lambda error: self.damaged.update({error.line: error})

    @property
    @abstractmethod
    def digest(self) -> str:
        """Changes when the same file would give other jobs or other hours."""

    @abstractmethod
    def fields(self, table: Relation) -> dict[str, str]:
        """SQL for the text of each field that it has, by its name in `map`. It may give `gres`
        in place of `devices`, and any attribute that the settings name."""

    def check(self, db: Connection, table: Relation) -> None:
        """Look at the table `saved` for a fault of the whole file."""
