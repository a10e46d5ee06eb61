from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from fuselabel.server.examples import example
from fuselabel.server.fields import Name, StrictModel

MIN_PASSWORD = 10
EXAMPLE_SECRET = "fl_dGhpcyBpcyBvbmx5IGFuIGV4YW1wbGUsIG5vIHNlY3J"
EXAMPLE_PASSWORD = "four unrelated words here"


def _visible(name: str) -> str:
    """Invisible characters would let one person's name pass for another's."""
    if not name.isprintable():
        raise ValueError("must not contain invisible characters")
    return " ".join(name.split())


Secret = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]
UserName = Annotated[Name, Field(max_length=80), AfterValidator(_visible)]
Password = Annotated[str, Field(max_length=200)]
NewPassword = Annotated[
    Password, Field(min_length=MIN_PASSWORD, description=f"At least {MIN_PASSWORD} characters")
]
Timestamp = Annotated[float, Field(description="Seconds since 1970")]


class SignIn(StrictModel):
    model_config = example(name="ada", password=EXAMPLE_PASSWORD)

    name: Name | None = Field(None, description="Upper and lower case are the same")
    password: Password | None = None
    token: Secret | None = Field(None, description="Instead: a sign-in link's, or an API token")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if {self.name is None, self.password is None} != {self.token is not None}:
            raise ValueError("give a name and a password, or else a token")
        return self


class Account(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    name: str
    is_administrator: bool
    has_password: bool = Field(description="The first administrator starts without one")


class PasswordChange(StrictModel):
    model_config = example(current="the one before it", password=EXAMPLE_PASSWORD)

    current: Password | None = Field(None, description="Needed if the account has a password")
    password: NewPassword


class LinkToken(StrictModel):
    model_config = example(token=EXAMPLE_SECRET)

    token: Secret = Field(description="What follows `#token=` in the link")


class PasswordReset(LinkToken):
    model_config = example(token=EXAMPLE_SECRET, password=EXAMPLE_PASSWORD)

    password: NewPassword


class AccountName(BaseModel):
    name: str


class Link(BaseModel):
    url: str = Field(description="Shown only now. It works once")
    expires_at: Timestamp


class NewToken(StrictModel):
    model_config = example(name="Nightly export", days=90)

    name: Name = Field(description="What it is for")
    days: int | None = Field(None, ge=1, le=3650, description="Left out, it lasts until revoked")


class TokenOut(BaseModel):
    id: str = Field(description="The token's SHA-256")
    name: str
    created_at: Timestamp
    expires_at: Timestamp | None


class IssuedToken(TokenOut):
    token: str = Field(description="Shown only now")
