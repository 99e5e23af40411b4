"""What the doctor found."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from tocad.terminal import aligned, printable


@dataclass
class Check:
    name: str
    status: Literal["ok", "warning", "failed"]
    found: str
    remedy: str | None = None
    details: dict[str, Any] = field(default_factory=dict)


@dataclass
class Findings:
    model: dict[str, Any]
    system: dict[str, Any]
    checks: list[Check] = field(default_factory=list)

    @property
    def failed(self) -> list[str]:
        return [check.name for check in self.checks if check.status == "failed"]

    def as_json(self) -> dict[str, Any]:
        return {"ok": not self.failed, **asdict(self)}

    def __str__(self) -> str:
        table = aligned([[check.name, check.status, check.found] for check in self.checks])
        remedies = [f"{check.name}: {check.remedy}" for check in self.checks if check.remedy]
        return printable("\n".join([self.model["name"], "", table, "", *(remedies or ["Nothing is off."])]))
