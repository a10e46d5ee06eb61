from typing import Annotated

from pydantic import BaseModel, Field

from fuselabel.server.accounts.caller import Role
from fuselabel.server.accounts.schemas import (
    EXAMPLE_PASSWORD,
    EXAMPLE_SECRET,
    Account,
    Link,
    LinkToken,
    NewPassword,
    Timestamp,
    UserName,
)
from fuselabel.server.examples import example
from fuselabel.server.fields import Name, StrictModel

InvitedRole = Annotated[Role | None, Field(description="None for an administrator")]


class MemberOut(BaseModel):
    id: int = Field(description="The user's id")
    name: str
    role: Role
    disabled: bool


class MemberChange(StrictModel):
    model_config = example(role="reviewer")

    role: Role


class NewInvitation(StrictModel):
    model_config = example(note="Ada", days=7)

    note: Name | None = Field(None, description="Who it is for. Shown only in the list")
    days: int = Field(7, ge=1, le=30, description="How long it can be accepted")


class NewProjectInvitation(NewInvitation):
    model_config = example(role="annotator", note="Ada", days=7)

    role: Role = Role.ANNOTATOR


class InvitationOut(BaseModel):
    id: int
    role: InvitedRole
    note: str
    invited_by: str
    expires_at: Timestamp


class IssuedInvitation(InvitationOut, Link):
    pass


class InvitationPreview(BaseModel):
    project_id: int | None
    project: str | None = Field(description="The project's name")
    role: InvitedRole
    invited_by: str


class Acceptance(LinkToken):
    model_config = example(token=EXAMPLE_SECRET, name="Ada", password=EXAMPLE_PASSWORD)

    name: UserName = Field(description="The new account's name")
    password: NewPassword


class Membership(BaseModel):
    project_id: int
    project: str = Field(description="The project's name")
    role: Role


class UserOut(Account):
    disabled: bool
    built_in: bool = Field(description="The command line's account, always an administrator")
    projects: list[Membership]


class UserChange(StrictModel):
    model_config = example(disabled=True)

    is_administrator: bool | None = None
    disabled: bool | None = Field(
        None, description="Disabling ends their sessions, tokens, leases and assignments"
    )
