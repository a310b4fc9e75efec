"""Which store, and where in it, a URL in `path` names."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.sources.stores.base import Bucket

_AZURE_HOST = re.compile(r"([a-z0-9-]+)\.(?:blob|dfs)\.([a-z0-9.-]+)", re.IGNORECASE)


@dataclass(frozen=True)
class Location:
    """A bucket or container."""

    service: str
    bucket: str
    host: str | None = None
    sas: str = ""

    def open(self, endpoint: str | None) -> Bucket:
        if self.service == "s3":
            from ledger_pipeline.sources.stores.s3 import S3Bucket

            return S3Bucket(self.bucket, endpoint)
        try:
            import azure.identity  # noqa: F401

            from ledger_pipeline.sources.stores.azure import BlobContainer
        except ImportError:
            raise LedgerError(
                "reading Azure Blob Storage needs an extra. Install it with "
                "`pip install 'compute-ledger[azure]'`"
            ) from None
        return BlobContainer(self.host, self.bucket, endpoint, self.sas)


def locate(url: str) -> tuple[Location, str]:
    """The bucket, and the key, folder or glob within it."""
    scheme, _, rest = url.partition("://")
    scheme = scheme.lower()
    if scheme in ("s3", "s3a"):
        bucket, _, pattern = rest.partition("/")
        return Location("s3", bucket), pattern
    rest, sas = rest.rsplit("?", 1) if has_signature(rest) else (rest, "")
    authority, _, pattern = rest.partition("/")
    container, _, host = authority.rpartition("@")
    account = _AZURE_HOST.fullmatch(host)
    if scheme in ("az", "azure", "abfs", "abfss", "wasbs", "https") and account:
        if scheme == "https":
            pattern = unquote(pattern)
        if not container:
            container, _, pattern = pattern.partition("/")
        return Location("azure", container, f"{account[1]}.blob.{account[2]}".lower(), sas), pattern
    if scheme in ("az", "azure", "abfs", "abfss") and not container:
        return Location("azure", host, None, sas), pattern
    if scheme == "gs":
        raise LedgerError(
            "Cloud Storage is read through its S3 protocol. Write `path` as s3://BUCKET/FOLDER "
            "with `endpoint: https://storage.googleapis.com` and an HMAC key, or copy the files"
        )
    raise LedgerError(
        f"`path` has a {scheme}:// address that cannot be read. Use a local path, "
        "s3://BUCKET/FOLDER, az://CONTAINER/FOLDER or "
        "https://ACCOUNT.blob.core.windows.net/CONTAINER/FOLDER"
    )


def has_signature(url: str) -> bool:
    return bool(re.search(r"\?(.*&)?sig=", url))
