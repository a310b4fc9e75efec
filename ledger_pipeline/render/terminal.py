"""Where progress is drawn."""

import sys
from typing import TextIO


def terminal_stream() -> TextIO:
    """The process's own standard error, whatever a library has since put in its place."""
    return sys.__stderr__ or sys.stderr
