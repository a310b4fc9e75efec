"""Requests to Prometheus's HTTP API: authentication, retries, limits and errors."""

import base64
import json
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlencode, urlsplit

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.settings.telemetry import PrometheusSource
from ledger_pipeline.sources.samples import DAY, HOUR, MINUTE

if TYPE_CHECKING:
    import requests

LARGEST_REPLY_BYTES = 96 * 2**20
RETRIES = 3
BACKOFF_SECONDS = 1.25
_GATEWAY_TIMEOUTS = {504, 524}
_PASSING = {408, 429, 500, *range(502, 600)} - _GATEWAY_TIMEOUTS
_LONGEST_GET = 2000
_LONGEST_RETRY_AFTER_SECONDS = 30
_TOO_MUCH = re.compile(
    r"too many samples|maximum resolution|timed out|exceed|limit|too large", re.IGNORECASE
)
_DURATION_UNITS = {"y": 365 * DAY, "w": 7 * DAY, "d": DAY, "h": HOUR, "m": MINUTE, "s": 1000}


class TooMuch(LedgerError):
    """The server would not give this much at once; a shorter range may work."""


class Refused(LedgerError):
    """The server understood the request and will not answer it."""


class Prometheus:
    """One server. Replies are streamed to a file, for DuckDB to parse."""

    def __init__(self, source: PrometheusSource, scratch: Path) -> None:
        import requests
        from urllib3 import Retry

        try:
            parts = urlsplit(source.url)
        except ValueError:
            raise LedgerError("`url` is not a valid address", file="ledger.yaml") from None
        host = parts.netloc.rpartition("@")[2]
        path = re.sub(r"(/api/v1(/query(_range)?)?|/graph)?/*$", "", parts.path, count=1)
        self._base = f"{parts.scheme}://{host}{path}/api/v1/"
        self._suffix = f"?{parts.query}" if parts.query else ""
        self._reply = scratch / "reply.json"
        self._timeout = source.timeout_seconds
        self._has_index = True
        self._session = requests.Session()
        retry = Retry(
            total=RETRIES,
            other=0,  # A certificate that is not trusted will not be at the next try.
            allowed_methods=None,  # A long query is posted, and changes nothing either.
            status_forcelist=_PASSING,
            backoff_factor=BACKOFF_SECONDS,
            retry_after_max=_LONGEST_RETRY_AFTER_SECONDS,
            raise_on_status=False,
        )
        self._session.mount(f"{parts.scheme}://", requests.adapters.HTTPAdapter(max_retries=retry))
        self._session.headers.update(source.headers)
        user = source.username or unquote(parts.username or "")
        password = source.password or unquote(parts.password or "")
        basic = base64.b64encode(f"{user}:{password}".encode()).decode()
        secrets = (user and basic, source.token, password, *source.headers.values())
        self._secrets = [secret for secret in secrets if secret]
        if token := source.token:
            self._session.auth = lambda request: _authorized(request, f"Bearer {token.strip()}")
        elif user:
            self._session.auth = lambda request: _authorized(request, f"Basic {basic}")

    def close(self) -> None:
        self._session.close()

    def may_hold(self, selectors: list[str], start: int, end: int) -> bool:
        """False if the server's index shows no such series in the range. It reads no samples."""
        if not self._has_index:
            return True
        for selector in selectors:
            ask = {"match[]": selector, "start": as_time(start), "end": as_time(end)}
            reply = self._small("label/__name__/values", ask)
            if reply.get("status") != "success":
                # One that fails even for a day or two is not worth waiting for again.
                self._has_index = end - start > 2 * DAY
                return True
            if reply.get("data") or reply.get("warnings"):
                return True
        return False

    def retention(self) -> int | None:
        """How long samples are kept, if the server says so and has no limit on size as well."""
        data = self._small("status/runtimeinfo", {}).get("data")
        text = str(data.get("storageRetention")) if isinstance(data, dict) else ""
        if not re.fullmatch(r"(\d{1,9}[ywdhms])+", text):
            return None
        return sum(int(n) * _DURATION_UNITS[unit] for n, unit in re.findall(r"(\d+)(\w)", text))

    def quoted(self, text: object) -> str:
        """The server's words, short, printable and free of the credentials that it was sent."""
        words = str(text)
        for secret in self._secrets:
            words = words.replace(secret, "…")
        return "".join(c if c.isprintable() else " " for c in words[:300])

    def _small(self, endpoint: str, parameters: dict[str, str]) -> dict[str, Any]:
        """A reply that other stores may not offer, and that collection can do without."""
        try:
            return _as_object(self.fetch(endpoint, parameters))
        except (Refused, TooMuch):
            return {}

    def fetch(self, endpoint: str, parameters: dict[str, str]) -> Path:
        """The file that holds the reply, until the next request."""
        import requests
        from urllib3.exceptions import ReadTimeoutError

        try:
            response = self._whole_reply(endpoint, parameters)
        except requests.exceptions.SSLError:
            raise LedgerError(
                "no trusted TLS connection to Prometheus could be made. Check `url`; for a "
                "private authority, point REQUESTS_CA_BUNDLE at its certificate"
            ) from None
        except requests.Timeout:
            raise self._too_slow() from None
        except ValueError:
            # These errors quote the header or address, which may hold a secret.
            raise LedgerError("`url`, `token` or `headers` cannot be sent as written") from None
        except requests.RequestException as error:
            reason = error.args[0] if error.args else None
            if isinstance(getattr(reason, "reason", reason), ReadTimeoutError):
                raise self._too_slow() from None
            raise LedgerError(
                "Prometheus cannot be reached, or broke off its reply. Check `url` and that the "
                "server is up"
            ) from None
        if response.status_code != 200:
            raise self._fault(response)
        return self._reply

    def _whole_reply(self, endpoint: str, parameters: dict[str, str]) -> "requests.Response":
        """`Retry` looks no further than the headers, so a body that breaks off is asked for here."""
        from requests.exceptions import ChunkedEncodingError

        for attempt in range(RETRIES):
            with suppress(ChunkedEncodingError):
                return self._ask(endpoint, parameters)
            time.sleep(BACKOFF_SECONDS * 2**attempt)
        return self._ask(endpoint, parameters)

    def _ask(self, endpoint: str, parameters: dict[str, str]) -> "requests.Response":
        is_long = len(urlencode(parameters)) > _LONGEST_GET
        with self._session.request(
            "POST" if is_long else "GET",
            self._base + endpoint + self._suffix,
            params=None if is_long else parameters,
            data=parameters if is_long else None,
            timeout=(min(self._timeout, 10), self._timeout),
            allow_redirects=False,
            stream=True,
        ) as response:
            self._save(response)
        return response

    def _save(self, response: "requests.Response") -> None:
        deadline, size = time.monotonic() + self._timeout, 0
        with self._reply.open("wb") as file:
            for block in response.iter_content(2**16):
                size += file.write(block)
                if size > LARGEST_REPLY_BYTES:
                    raise TooMuch(f"a reply is larger than {LARGEST_REPLY_BYTES // 2**20} MiB")
                if time.monotonic() > deadline:
                    raise self._too_slow()

    def _too_slow(self) -> LedgerError:
        return LedgerError(
            f"Prometheus did not answer within {self._timeout:g} s. Check `url`, or raise "
            "`timeout_seconds`"
        )

    def _fault(self, response: "requests.Response") -> LedgerError:
        status, body = response.status_code, _as_object(self._reply)
        words = self.quoted(body.get("error", ""))
        said = f"Prometheus answered HTTP {status}" + (f" ({words})" if words else "")
        if status in (401, 403):
            return Refused(f"{said}. Check `token`, or `username` and `password`")
        if 300 <= status < 400:
            return Refused(f"{said}, a redirect, which is not followed. Set `url` to its target")
        if status in (413, 422, *_GATEWAY_TIMEOUTS) or (
            status in (400, 503) and _TOO_MUCH.search(words)
        ):
            return TooMuch(said)
        if status in _PASSING:
            return LedgerError(f"{said}. The next run tries again")
        return Refused(f"{said}. Check `url` and `selector`")


def as_time(moment: int) -> str:
    return f"{moment // 1000}.{moment % 1000:03}"


def _authorized(request: "requests.PreparedRequest", value: str) -> "requests.PreparedRequest":
    request.headers["Authorization"] = value
    return request


def _as_object(file: Path) -> dict[str, Any]:
    try:
        reply = json.loads(file.read_bytes())
    except (ValueError, RecursionError):
        return {}
    return reply if isinstance(reply, dict) else {}
