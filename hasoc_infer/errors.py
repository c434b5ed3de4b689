"""Errors whose message is written for the user."""


class HasocError(Exception):
    """Something the user has to mend. The message is one sentence and holds no tweet text."""


class BadRecordError(HasocError):
    """One record cannot be labelled: set it aside and go on with the others."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason
