import pytest

from ledger_pipeline_tests.reports import labs


@pytest.fixture(scope="module")
def built(shared_lab):
    return labs.build(shared_lab)
