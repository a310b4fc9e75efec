from http.server import ThreadingHTTPServer

import pytest

from ledger_pipeline_tests.loopback import serving
from ledger_pipeline_tests.sources.gcp.bigquery_stand_in import StandIn


@pytest.fixture
def bigquery():
    stand_in = StandIn()
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), stand_in.handler())) as stand_in.url:
        yield stand_in
