"""All prompt text: signatures, task wordings and demos."""

from tocad.signatures import tasks  # noqa: F401 (our own tasks take their names before a user's rule can)
