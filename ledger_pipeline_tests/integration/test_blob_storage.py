"""Synthetic Azure exports in Azurite, through the real Azure client."""

import base64
import os
import re
import subprocess
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.sources.stores import ObjectReplaced, list_objects, read_object
from ledger_pipeline_tests.sources.gcp.ledgers import totals
from ledger_pipeline_tests.sources.stores.deliveries import azure_run
from ledger_pipeline_tests.sources.stores.sources import source_at

pytestmark = pytest.mark.integration
blob = pytest.importorskip("azure.storage.blob")

AZURITE = Path(__file__).parents[2] / ".tools/azurite/node_modules/.bin/azurite-blob"
ACCOUNT = "synthetic"
KEY, WRONG_KEY = (base64.b64encode(text).decode() for text in (b"made up" * 6, b"another" * 6))
CONNECTION = "AZURE_STORAGE_CONNECTION_STRING"


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    assert AZURITE.exists(), "run .ci/install/azurite.sh first"
    options = ["--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent"]
    with subprocess.Popen(
        [AZURITE, "--blobHost", "127.0.0.1", "--blobPort", "0", *options],
        env=os.environ | {"AZURITE_ACCOUNTS": f"{ACCOUNT}:{KEY}"},
        cwd=tmp_path_factory.mktemp("azurite"),
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            said = (re.search(r"listens on (\S+)", text) for text in server.stdout)
            yield f"{next(filter(None, said))[1]}/{ACCOUNT}"
        finally:
            server.kill()


def connection(endpoint, key=KEY):
    return f"AccountName={ACCOUNT};AccountKey={key};BlobEndpoint={endpoint}"


@pytest.fixture
def container(endpoint, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AZURE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv(CONNECTION, connection(endpoint))
    service = blob.BlobServiceClient.from_connection_string(connection(endpoint))
    return service.create_container(uuid.uuid4().hex)


def put(container, files):
    for name, content in files.items():
        container.upload_blob(name, content, overwrite=True)


def start(lab, path, endpoint):
    lab.at("2026-05-20")
    lab.settings(f"""
        fleet: synthetic
        start: 2026-03
        sources:
          azure: {{kind: azure-cost, path: "{path}", endpoint: "{endpoint}"}}
    """)


def token(container, permission):
    expiry = datetime.now(UTC) + timedelta(hours=1)
    return blob.generate_container_sas(
        ACCOUNT, container.container_name, KEY, permission=permission, expiry=expiry
    )


def test_the_newest_run_replaces_the_month_and_an_incomplete_one_does_not(lab, container, endpoint):
    put(container, azure_run("z", 10, [30]) | azure_run("m", 20, [30, 40]))
    start(lab, f"az://{container.container_name}/costs", endpoint)
    lab.run()
    assert totals(lab) == (20, 70)
    newest = azure_run("a", 31, [31, 41, 51])
    late = next(iter(newest))
    put(container, {name: content for name, content in newest.items() if name != late})
    assert late in lab.run(status=1).text
    assert totals(lab) == (20, 70)
    put(container, newest)
    lab.run()
    assert totals(lab) == (30, 123)


def test_a_token_in_the_path_works_and_is_kept_nowhere(lab, container, endpoint, monkeypatch):
    put(container, azure_run("a", 31, [30]))
    monkeypatch.delenv(CONNECTION)
    url = f"https://{ACCOUNT}.blob.core.windows.net/{container.container_name}/costs"
    start(lab, url + "?${SAS}", endpoint)
    said = ""
    for permission, status in (("r", 1), ("l", 1), ("rl", 0)):
        monkeypatch.setenv("SAS", token(container, permission))
        said += lab.run(status=status).text + lab.ok("doctor", status=status).text
    assert totals(lab) == (10, 30)
    assert "a token that may list" in said and "a token that may read" in said
    assert "sig=" not in said and not any(b"sig=" in kept for kept in lab.record().values())


def test_listing_pages_and_a_large_blob_is_pinned_to_its_version(lab, container, monkeypatch):
    large = os.urandom(9 << 20)
    put(container, {"x/large": large} | {f"x/small {n}": "" for n in range(6)} | {"xy": "no"})
    listing = blob.ContainerClient.list_blobs
    monkeypatch.setattr(
        blob.ContainerClient, "list_blobs", lambda *a, **k: listing(*a, results_per_page=2, **k)
    )
    with source_at(lab, f"az://{container.container_name}/x") as collection:
        first, *others = list_objects(collection)
        assert [read_object(one) for one in (first, *others)] == [large, *[b""] * 6]
        assert (first.store.find(first.key), first.store.find("x/absent")) == (first, None)
        chunks = first.store.chunks(first)
        next(chunks)
        put(container, {"x/large": large[::-1]})
        with pytest.raises(ObjectReplaced):
            list(chunks)
        with pytest.raises(ObjectReplaced):
            read_object(first)


@pytest.mark.parametrize(
    ("path", "key", "message"),
    [
        ("az://typo/costs", KEY, "no such container"),
        ("az://{}/costs", KEY, "no file is at"),
        ("az://{}/costs", WRONG_KEY, "the key or token was refused"),
        ("az://{}/costs", None, "needs a key or a token"),
    ],
)
def test_a_failure_names_its_cause(lab, container, endpoint, monkeypatch, path, key, message):
    monkeypatch.setenv(CONNECTION, connection(endpoint, key) if key else "")
    with (
        source_at(lab, path.format(container.container_name), endpoint) as collection,
        pytest.raises(LedgerError, match=message) as failure,
    ):
        list_objects(collection)
    assert KEY not in str(failure.value) and WRONG_KEY not in str(failure.value)
