"""The one error that users see without a traceback."""


class UserError(Exception):
    """A mistake that the user can mend. The message says what was needed, what was found and what to do."""
