"""Reading files as a run would, in a ledger that is thrown away."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ledger_pipeline.core.duck import connect
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.workspace import run_folder
from ledger_pipeline.onboarding.draft import Draft, DraftSource, escaped
from ledger_pipeline.posting import observed_rows
from ledger_pipeline.posting.batches import collect, explain_failure, open_collection
from ledger_pipeline.settings.kinds import SourceKind
from ledger_pipeline.sources.registry import reader_for
from ledger_pipeline.warehouse import dbt

_START = "2000-01"


@dataclass(frozen=True)
class Trial:
    refusal: LedgerError | None = None
    first_month: str | None = None
    last_month: str | None = None


@contextmanager
def _ledger(draft: Draft, settings: dict[str, Any], files: list[Path]) -> Iterator[Ledger]:
    source = settings | {"path": [escaped(path.as_posix()) for path in files]}
    trial = Draft(
        "trial", draft.start, draft.currency, sources={"files": DraftSource(source, "", [])}
    )
    with TemporaryDirectory() as folder:
        ledger = Ledger(Path(folder))
        ledger.settings_file.write_text(trial.text(), encoding="utf-8")
        yield ledger


def try_total(
    draft: Draft, settings: dict[str, Any], files: list[Path]
) -> tuple[Decimal, Decimal] | None:
    """The device-hours and spend that a run would post, unless it would refuse the files."""
    with _ledger(draft, settings, files) as ledger:
        folder = run_folder(ledger, "trial")
        if collect(ledger, "files", None, folder).failure:
            return None
        dbt.require_sound(observed_rows.model(ledger, folder))
        with connect(folder / dbt.DATABASE_NAME) as db:
            [(hours, spend)] = db.execute(
                "select sum(coalesce(wall_hours, busy_hours)), sum(spend) from observed_rows"
            ).fetchall()
            return None if hours is None or observed_rows.faults_by_source(db) else (hours, spend)


def try_reading(kind: SourceKind, settings: dict[str, Any], files: list[Path]) -> Trial:
    reader = reader_for(kind.name)
    with _ledger(Draft("trial", _START), {"kind": kind.name} | settings, files) as ledger:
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
