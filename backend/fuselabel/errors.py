"""Errors whose message is meant for the person who caused them."""


class FuselabelError(Exception):
    """Shown as it is, with no traceback."""


class InputError(FuselabelError):
    """A file, field or option is wrong; the message names it and the cause."""


class TooLargeError(InputError):
    """Input is past a stated limit."""


class NotFoundError(FuselabelError):
    pass


class ConflictError(FuselabelError):
    """The request was made against a state that has since changed."""


class NotSignedInError(FuselabelError):
    pass


class ForbiddenError(FuselabelError):
    pass
