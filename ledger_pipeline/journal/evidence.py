"""Putting files into `evidence/` and getting them back unchanged.

A journal record cites evidence by listing the hashes under its `evidence` key.
"""

import hashlib
from pathlib import Path

from ledger_pipeline.core.disk import sha256_of, write_atomically
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.journal.ledger import Ledger


def freeze(ledger: Ledger, content: bytes) -> str:
    """Store the bytes durably and return their SHA-256. Do this before the commit that cites it."""
    sha256 = hashlib.sha256(content).hexdigest()
    path = ledger.evidence_folder / sha256
    if not path.is_file() or sha256_of(path) != sha256:
        write_atomically(path, content)
    return sha256


def evidence_path(ledger: Ledger, sha256: str) -> Path:
    """The stored file, once it is known to be what its name says."""
    path = ledger.evidence_folder / sha256
    restore = "Restore it from version control or a backup"
    if not path.is_file():
        raise LedgerError(
            f"the journal cites it, but it is gone. {restore}", file=f"evidence/{sha256}"
        )
    if sha256_of(path) != sha256:
        raise LedgerError(f"its content has changed. {restore}", file=f"evidence/{sha256}")
    return path
