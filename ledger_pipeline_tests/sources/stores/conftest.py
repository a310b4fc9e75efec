import os

import pytest
from werkzeug.serving import make_server

from ledger_pipeline_tests.loopback import serving
from ledger_pipeline_tests.sources.stores.moto_bucket import ACCESS_KEY, SECRET_KEY, Bucket


@pytest.fixture
def s3(monkeypatch, tmp_path):
    """The bucket `bills` on a moto server, and made-up credentials in place of any real ones."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    settings = {
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "no-config"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "no-credentials"),
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    bucket = Bucket()
    with serving(make_server("127.0.0.1", 0, bucket, threaded=True)) as bucket.url:
        yield bucket
