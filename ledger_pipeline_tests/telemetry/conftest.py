import pytest

from ledger_pipeline.sources.telemetry import prometheus
from ledger_pipeline_tests.telemetry.fake_prometheus import FakePrometheus


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(prometheus, "RETRY_PAUSES_SECONDS", (0, 0))
    fake = FakePrometheus()
    yield fake
    fake.close()
