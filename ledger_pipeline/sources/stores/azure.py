"""Azure Blob Storage, through the libraries of the `azure` extra."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from azure.core import MatchConditions
from azure.core import exceptions as azure
from azure.storage.blob import BlobServiceClient

from ledger_pipeline.core.errors import LedgerError, SourceMissing
from ledger_pipeline.sources.stores.base import (
    ATTEMPTS,
    CONNECT_SECONDS,
    READ_SECONDS,
    Bucket,
    ObjectReplaced,
    StoredObject,
    TransferCut,
)

CONNECTION_VARIABLE = "AZURE_STORAGE_CONNECTION_STRING"
_OPTIONS: dict[str, Any] = {
    "connection_timeout": CONNECT_SECONDS,
    "read_timeout": READ_SECONDS,
    "retry_total": ATTEMPTS - 1,
    # The library's own back-off starts at 15 seconds.
    "initial_backoff": 0,
    "increment_base": 2,
    "random_jitter_range": 1,
    "max_single_get_size": 8 << 20,
    "max_chunk_get_size": 8 << 20,
}


class BlobContainer(Bucket):
    def __init__(self, host: str | None, container: str, endpoint: str | None, sas: str) -> None:
        """`host` is ACCOUNT.blob.core.windows.net or its like, where `path` names one."""
        # The credential chain logs every link that failed, over many lines.
        logging.getLogger("azure").setLevel(logging.ERROR)
        self.root = f"https://{host}/{container}/" if host else f"az://{container}/"
        try:
            self.client = self._service(host, endpoint, sas).get_container_client(container)
        except ValueError:
            raise LedgerError(
                f"`path`, `endpoint` or {CONNECTION_VARIABLE} is malformed. Copy it again from "
                "the storage account's page",
                file=self.root,
            ) from None

    def _service(self, host: str | None, endpoint: str | None, sas: str) -> BlobServiceClient:
        address = endpoint or (f"https://{host}" if host else None)
        if not sas and (connection := os.environ.get(CONNECTION_VARIABLE)):
            service = BlobServiceClient.from_connection_string(connection, **_OPTIONS)
            if not host or service.account_name == host.partition(".")[0]:
                if not endpoint:
                    return service
                credential = service.credential or service.url.partition("?")[2]
                return BlobServiceClient(endpoint, credential, **_OPTIONS)
        account = os.environ.get("AZURE_STORAGE_ACCOUNT")
        if not address and not account:
            raise LedgerError(
                "no storage account is named. Write `path` as "
                "https://ACCOUNT.blob.core.windows.net/CONTAINER/FOLDER, or set "
                f"AZURE_STORAGE_ACCOUNT or {CONNECTION_VARIABLE}",
                file=self.root,
            )
        address = address or f"https://{account}.blob.core.windows.net"
        return BlobServiceClient(address, sas or _credential(address), **_OPTIONS)

    def starting_with(self, prefix: str) -> Iterator[StoredObject]:
        with self._explained(prefix, "list"):
            for blob in self.client.list_blobs(name_starts_with=prefix, include=["metadata"]):
                # With a hierarchical namespace, folders are listed as empty blobs.
                if (blob.metadata or {}).get("hdi_isfolder") != "true":
                    yield self._object(blob)

    def find(self, key: str) -> StoredObject | None:
        try:
            with self._explained(key, "read"):
                return self._object(self.client.get_blob_client(key).get_blob_properties())
        except ObjectReplaced:
            return None

    def chunks(self, listed: StoredObject) -> Iterator[bytes]:
        with self._explained(listed.key, "read"):
            try:
                yield from self.client.download_blob(
                    listed.key,
                    etag=f'"{listed.stamp}"',
                    match_condition=MatchConditions.IfNotModified,
                    decompress=False,
                ).chunks()
            except (azure.IncompleteReadError, azure.ServiceResponseError) as error:
                raise TransferCut from error

    def _object(self, blob: Any) -> StoredObject:
        return StoredObject(self.root + blob.name, blob.name, blob.size, blob.etag.strip('"'), self)

    @contextmanager
    def _explained(self, key: str, action: str) -> Iterator[None]:
        """The service's own messages are not passed on: they can quote signatures."""
        try:
            yield
        except azure.AzureError as error:
            raise _refusal(error, self.root + key, action) from None


def _credential(address: str) -> Any:
    if "sig=" in address:
        return None
    if secret := os.environ.get("AZURE_STORAGE_SAS_TOKEN") or os.environ.get("AZURE_STORAGE_KEY"):
        return secret
    if not address.startswith("https://"):
        raise LedgerError(
            f"a plain-HTTP `endpoint` needs a key or a token. Set {CONNECTION_VARIABLE}"
        )
    from azure.identity import DefaultAzureCredential

    return DefaultAzureCredential()


def _refusal(error: azure.AzureError, name: str, action: str) -> LedgerError:
    found = getattr(error, "error_code", None)
    code, status = getattr(found, "value", found), getattr(error, "status_code", None)
    if code == "ContainerNotFound":
        return SourceMissing("there is no such container. Correct `path`", file=name)
    if action == "read" and status in (404, 412):
        return ObjectReplaced(name)
    if code == "AuthorizationPermissionMismatch":
        cause = f"access was denied. Grant Storage Blob Data Reader, or a token that may {action}"
    elif status in (401, 403):
        cause = (
            f"the key or token was refused ({code}). Check that it is this account's and has not "
            "expired, and that the account's firewall admits this machine"
        )
    elif isinstance(error, azure.ClientAuthenticationError):
        cause = f"no Azure credentials were found. Run `az login`, or set {CONNECTION_VARIABLE}"
    elif code == "BlobArchived":
        cause = "the blob is archived. Rehydrate it, or move it out of `path`"
    elif status is None:
        cause = "the service did not answer. Check the account's name, the network and `endpoint`"
    else:
        cause = f"the service answered {code} (HTTP {status}). Check `path`, or try again later"
    return LedgerError(cause, file=name)
