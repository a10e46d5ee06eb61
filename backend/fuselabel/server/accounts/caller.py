from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum


class Role(StrEnum):
    """Each role may do all that those before it may."""

    ANNOTATOR = "annotator"
    REVIEWER = "reviewer"
    LEAD = "lead"

    def includes(self, other: "Role") -> bool:
        return _RANKS[self] >= _RANKS[other]


_RANKS = {role: rank for rank, role in enumerate(Role)}


@dataclass(frozen=True)
class Caller:
    id: int
    name: str
    is_administrator: bool
    roles: Mapping[int, Role]
    """By project id. An administrator needs none."""

    def role_in(self, project_id: int) -> Role | None:
        return Role.LEAD if self.is_administrator else self.roles.get(project_id)

    def has(self, role: Role, project_id: int) -> bool:
        """Whether they have this role in the project, or a higher one."""
        held = self.role_in(project_id)
        return held is not None and held.includes(role)
