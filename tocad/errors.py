"""The errors that ToCAD raises on purpose."""


class ToCADError(ValueError):
    """Something that the user can put right. The message names the cause, in one line."""


class Cancelled(ToCADError):
    def __init__(self, message: str = "the call was cancelled") -> None:
        super().__init__(message)
