"""Schedulers' words for a job's state, as the words that the models know."""

from collections.abc import Mapping

from ledger_pipeline.core.duck import Connection, insert_rows
from ledger_pipeline.files.cells import is_blank
from ledger_pipeline.files.text import folded

UNKNOWN = "OTHER"
_WORDS = {
    "COMPLETED": "completed complete done succeeded success successful finished pass passed",
    "FAILED": "failed fail failure error errored exit nodefail bootfail outofmemory oom oomkilled "
    "timeout timedout deadline",
    "CANCELLED": "cancelled canceled killed stopped deleted aborted removed",
    "REQUEUED": "requeued preempted evicted",
    "RUNNING": "running run r active",
    "SUSPENDED": "suspended ususp ssusp",
    "PENDING": "pending pend queued waiting submitted qw",
    "HELD": "held hold psusp hqw",
}
_STATE_OF = {word: state for state, words in _WORDS.items() for word in words.split()}


def read_states(db: Connection, declared: Mapping[str, str]) -> list[str]:
    """Make the table `states` for those of `saved`, and return the ones that are not known."""
    known = _STATE_OF | {folded(word): state.upper() for word, state in declared.items()}
    found = db.execute("select distinct state from saved where state is not null order by 1")
    meanings = {
        # A reason may follow, as in `CANCELLED by 1001`.
        text: known.get(folded(text)) or known.get(folded(text.split()[0]), UNKNOWN)
        for (text,) in found.fetchall()
        if not is_blank(text) or folded(text) in known
    }
    db.execute("create or replace table states (state varchar, meaning varchar)")
    insert_rows(db, "states", [{"state": text, "meaning": m} for text, m in meanings.items()])
    return [text for text, meaning in meanings.items() if meaning == UNKNOWN]
