"""The errors that ToCAD raises on purpose."""


class ToCADError(ValueError):
    """Something that the user can put right. The message names the cause, in one line."""


class DoubtfulScore(ToCADError):
    """A run is complete, but something other than the model explains its score."""


class Cancelled(ToCADError):
    def __init__(self, message: str = "the call was cancelled") -> None:
        super().__init__(message)
