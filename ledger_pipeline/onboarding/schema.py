"""The JSON Schema of `ledger.yaml`, for editors."""

import json

from ledger_pipeline.settings.model import Settings


def schema_text() -> str:
    schema = Settings.model_json_schema(by_alias=True) | {"title": "ledger.yaml"}
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | schema, indent=2, ensure_ascii=False) + "\n"
