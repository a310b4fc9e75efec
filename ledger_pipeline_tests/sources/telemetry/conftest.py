import pytest

from ledger_pipeline.sources.prometheus import client
from ledger_pipeline_tests.sources.telemetry.fake_prometheus import FakePrometheus


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(client, "BACKOFF_SECONDS", 0)
    fake = FakePrometheus()
    yield fake
    fake.close()
