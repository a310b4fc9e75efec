"""A source whose files a test wants to reach directly."""

import json

from ledger_pipeline.posting.batches import open_collection


def source_at(lab, path, endpoint=None):
    source = {"kind": "aws-cur", "path": path, "endpoint": endpoint}
    lab.settings(
        json.dumps({"fleet": "synthetic", "start": "2026-03", "sources": {"bill": source}})
    )
    return open_collection(lab.ledger, lab.ledger.journal(), "bill")
