"""The one error that ToCAD raises on purpose."""


class ToCADError(ValueError):
    """Something that the user can put right. The message names the cause, in one line."""
