"""Users' text, made safe to show."""

import re

# Control characters, marks that reorder their neighbours, and what XML cannot hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]+"
)


def one_line(text: object) -> str:
    return _UNPRINTABLE.sub(" ", str(text))
