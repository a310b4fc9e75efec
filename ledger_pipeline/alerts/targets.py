"""Where alerts go. A target's address is a secret, so the journal knows it only by an id."""

import hashlib
import logging
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.settings.model import Settings
from ledger_pipeline.settings.secrets import expand

_ONLY_A_VARIABLE = re.compile(r"\$\{\w+\}")
_SELF_HOSTED = {"mailto": 25, "mailtos": 587} | {
    scheme + secure: 443 if secure else 80
    for scheme in ("json", "form", "xml")
    for secure in ("", "s")
}


@dataclass(frozen=True)
class Target:
    url: str
    """As written in the settings, with `${NAME}` not filled in."""

    @property
    def id(self) -> str:
        """The variable's name, or the service and a digest. The digest leaves out the password,
        and is too short to confirm a guess at a token. The user stays in: it may be all that
        tells two recipients apart."""
        if _ONLY_A_VARIABLE.fullmatch(self.url):
            return self.url
        scheme = match[1] if (match := re.match(r"(\w{1,16})://", self.url)) else "target"
        address = re.sub(r"(://[^/:]*):[^/]*@", r"\1@", self.url)
        return f"{scheme}-{hashlib.sha256(address.encode()).hexdigest()[:6]}"

    def check(self) -> Any:
        """Apprise's notifier for this address; raises LedgerError if there is none."""
        import apprise

        with _apprise_silenced():
            notifier = apprise.Apprise.instantiate(expand(self.url))
        if not notifier:
            raise LedgerError(
                "it is not an address that Apprise knows, such as mailto://… or slack://…"
            )
        return notifier

    def is_reachable(self) -> bool:
        """Open and close a connection, for the targets whose address names their own server.
        False for the others; raises LedgerError if the server does not answer."""
        notifier = self.check()
        scheme = expand(self.url).partition("://")[0].lower()
        if scheme not in _SELF_HOSTED:
            return False
        host = getattr(notifier, "smtp_host", None) or notifier.host
        try:
            socket.create_connection(
                (host.strip("[]"), notifier.port or _SELF_HOSTED[scheme]), timeout=5
            ).close()
        except OSError as error:
            raise LedgerError(
                f"its server does not answer: {error.strerror or 'timed out'}"
            ) from None
        return True

    def send(self, title: str, body: str) -> None:
        """Raises LedgerError, with no part of the address in it, unless the message was taken."""
        import apprise

        sender = apprise.Apprise(self.check())
        with _apprise_silenced():
            is_sent = sender.notify(
                title=" ".join(title.split()), body=body, body_format=apprise.NotifyFormat.TEXT
            )
        if not is_sent:
            raise LedgerError(
                "it did not take the message; it may be down or refuse the credentials"
            )


@contextmanager
def _apprise_silenced() -> Iterator[None]:
    """Apprise and the HTTP client under it log addresses, tokens included."""
    before = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        yield
    finally:
        logging.disable(before)


def targets_for(settings: Settings, owner: str | None) -> list[Target]:
    """The targets of every alert, and those of this owner."""
    urls = [*settings.alerts.targets, *settings.alerts.owners.get(owner or "", [])]
    return list({target.id: target for target in map(Target, urls)}.values())


def all_targets(settings: Settings) -> dict[str, Target]:
    owners = [None, *settings.alerts.owners]
    return {target.id: target for owner in owners for target in targets_for(settings, owner)}
