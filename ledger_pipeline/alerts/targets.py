"""Where alerts go. A target's address is a secret, so the journal knows it only by an id."""

import hashlib
import logging
import re
import socket
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ledger_pipeline.core.disk import digest_of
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

    def addresses(self) -> list["Address"]:
        """A variable may hold several, parted by commas or spaces."""
        from apprise.utils.parse import parse_urls

        text = expand(self.url)
        return [Address(url) for url in dict.fromkeys(parse_urls(text) or [text])]

    def send(self, title: str, body: str, reached: frozenset[str] = frozenset()) -> "Receipt":
        """Send to all of its addresses and recipients but those already `reached`."""
        try:
            addresses = self.addresses()
        except LedgerError as error:
            return Receipt(problem=error.cause)
        receipt = Receipt()
        for number, address in enumerate(addresses, 1):
            if address.id not in reached:
                own = address.send(title, body, reached)
                receipt.reached |= own.reached
                if own.problem and not receipt.problem:
                    which = f"address {number} of {len(addresses)}: " * (len(addresses) > 1)
                    receipt.problem = which + own.problem
        return receipt


@dataclass
class Receipt:
    reached: set[str] = field(default_factory=set)
    """The ids of the addresses and recipients that took the whole message."""
    problem: str | None = None
    """Why some did not, with no part of an address in it."""


@dataclass(frozen=True)
class Address:
    """One Apprise URL, with its secrets filled in."""

    url: str = field(repr=False)

    @property
    def id(self) -> str:
        return Target(self.url).id

    def notifier(self) -> Any:
        import apprise

        with _apprise_silenced():
            notifier = apprise.Apprise.instantiate(self.url)
        if not notifier:
            raise LedgerError(
                "it is not an address that Apprise knows, such as mailto://… or slack://…"
            )
        # Apprise knows each service's limit, but by default sends a longer text all the same.
        if not re.search("[?&]overflow=", self.url, re.IGNORECASE):
            notifier.overflow_mode = apprise.OverflowMode.SPLIT
        return notifier

    def is_reachable(self) -> bool:
        """Open and close a connection, if the address names its own server. False for the others;
        raises LedgerError if the server does not answer."""
        notifier = self.notifier()
        scheme = self.url.partition("://")[0].lower()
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

    def send(self, title: str, body: str, reached: frozenset[str]) -> Receipt:
        import apprise

        try:
            notifier = self.notifier()
        except LedgerError as error:
            return Receipt(problem=error.cause)
        roll = _Roll(notifier.url_id() or self.id, reached)
        notifier.is_delivered, notifier.mark_delivered = roll.is_delivered, roll.mark_delivered
        with _apprise_silenced():
            is_sent = apprise.Apprise(notifier).notify(
                title=" ".join(title.split()), body=body, body_format=apprise.NotifyFormat.TEXT
            )
        if is_sent:
            return Receipt({self.id})
        if roll.served() or roll.is_any_skipped:
            return Receipt(roll.served(), "some of its recipients did not take the message")
        return Receipt(
            problem="it did not take the message; it may be down or refuse the credentials"
        )


class _Roll:
    """Apprise's services ask `is_delivered` before each piece of a message and each recipient, and
    call `mark_delivered` after. Its own answers last for one call; these come from the journal."""

    def __init__(self, service: str, reached: frozenset[str]) -> None:
        self.service, self.reached, self.is_any_skipped = service, reached, False
        self.asked: Counter[str] = Counter()
        self.marked: Counter[str] = Counter()

    def _id(self, key: object) -> str:
        return digest_of([self.service, str(key)])[:8]

    def is_delivered(self, key: object, per_message: bool = False) -> bool:
        if per_message:
            return self.marked[f"once {key}"] > 0
        self.asked[self._id(key)] += 1
        self.is_any_skipped |= self._id(key) in self.reached
        return self._id(key) in self.reached

    def mark_delivered(self, key: object, per_message: bool = False) -> None:
        self.marked[f"once {key}" if per_message else self._id(key)] += 1

    def served(self) -> set[str]:
        """The recipients that took every piece."""
        pieces = max(self.asked.values(), default=0)
        return {key for key in self.asked if self.marked[key] >= pieces}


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
