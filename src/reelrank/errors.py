"""The exceptions that users are meant to see."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager

_DISK_FULL = re.compile(r"No space left on device|^\d+ requested and \d+ written")  # the second is NumPy's


class ReelrankError(Exception):
    """A problem the user can fix. The message names the cause and, where there is one, the remedy."""


class UnsuitedError(ReelrankError):
    """The data lacks what a strategy needs. A benchmark says why, and goes on with the other strategies."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn what the machine refuses, in whichever library's words, into a ReelrankError."""
    try:
        yield
    except ReelrankError:
        raise
    except Exception as error:
        text, kind = str(error), type(error).__name__
        if isinstance(error.__cause__, KeyboardInterrupt) or "Query interrupted" in text:
            raise KeyboardInterrupt from error
        if getattr(error, "errno", None) == errno.ENOSPC or _DISK_FULL.search(text):
            raise ReelrankError("The disk is full. Free some space and run again.") from error
        if isinstance(error, MemoryError) or kind == "OutOfMemoryException":
            raise ReelrankError("That needs more memory than the budget allows. Raise --memory.") from error
        if isinstance(error, OSError) or kind == "IOException":
            raise ReelrankError(text) from error
        raise
