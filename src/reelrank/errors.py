"""The one exception that users are meant to see."""


class ReelrankError(Exception):
    """A problem the user can fix. The message names the cause and, where there is one, the remedy."""
