"""Reading files as a run would, in a ledger that is thrown away."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.onboarding.draft import Draft, DraftSource, escaped
from ledger_pipeline.posting.batches import explain_failure, open_collection
from ledger_pipeline.settings.kinds import SourceKind
from ledger_pipeline.sources.registry import reader_for

_START = "2000-01"


@dataclass(frozen=True)
class Trial:
    refusal: LedgerError | None = None
    first_month: str | None = None
    last_month: str | None = None


def try_reading(kind: SourceKind, settings: dict[str, Any], files: list[Path]) -> Trial:
    source = {"kind": kind.name, "path": [escaped(path.as_posix()) for path in files]} | settings
    reader = reader_for(kind.name)
    with TemporaryDirectory() as folder:
        ledger = Ledger(Path(folder))
        draft = Draft("trial", _START, sources={"files": DraftSource(source, "", [])})
        ledger.settings_file.write_text(draft.text(), encoding="utf-8")
        try:
            with open_collection(ledger, ledger.journal(), "files") as collection:
                reader.collect(collection)
                if (facts := reader.TABLES[0].name) not in collection.tables:
                    return Trial()
                months = f"select min(period), max(period) from offered_{facts}"
                return Trial(None, *collection.db.execute(months).fetchall()[0])
        except LedgerError as error:
            return Trial(error)
        except Exception as error:  # As in a run, it stops only these files.
            return Trial(LedgerError(explain_failure(ledger, error)))
