"""What every probe is given, and what it returns."""

from dataclasses import dataclass
from typing import Any

from tocad.data.tasks import Row


@dataclass
class Setting:
    lm: Any
    rows: list[Row]
    """Deletion rows: the words, and a letter of each."""

    @property
    def words(self) -> list[str]:
        return [row["word"] for row in self.rows]


@dataclass
class Finding:
    headline: str
    numbers: dict[str, Any]
    title: str
    figure: Any
    """An Altair chart."""
