"""The refusals that the page tells apart. Any other `ValueError` is shown as it is."""


class NotFoundError(ValueError):
    """No such match or file."""


class StaleError(ValueError):
    """The match has moved on since the page last saw it."""


class HiddenError(ValueError):
    """It would show cards of an unfinished match, and the player has not confirmed that."""


class TooLargeError(ValueError):
    """A request's body is over its limit."""
