from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field

from fuselabel.server.examples import example
from fuselabel.server.fields import StrictModel
from fuselabel.server.webhooks.models import DeliveryState, Event

EVENTS_MEANING = "The events that it is sent"
Address = Annotated[str, Field(min_length=1, max_length=2000)]
Events = Annotated[
    list[Event],
    Field(max_length=100),
    AfterValidator(lambda given: [e for e in Event if e in given]),
]


class NewWebhook(StrictModel):
    model_config = example(url="https://ci.example.com/hooks/labels", events=["batch.ready"])

    url: Address = Field(description="It must lie under an address that the operator allows")
    events: Events = Field(list(Event), description=f"{EVENTS_MEANING}; by default all")


class WebhookChange(StrictModel):
    model_config = example(events=["frame.approved"])

    url: Address | None = Field(None, description="Messages that still wait go to the new address")
    events: Events | None = Field(None, description=f"{EVENTS_MEANING}; none pauses it")


class WebhookOut(BaseModel):
    id: int = Field(description="The webhook's id")
    url: str = Field(description="Where its messages are posted")
    events: list[Event] = Field(description=EVENTS_MEANING)


class CreatedWebhook(WebhookOut):
    secret: str = Field(description="The key of its signatures. It is never shown again")


class Webhooks(BaseModel):
    items: list[WebhookOut] = Field(description="The oldest first")
    allowed_addresses: list[str] = Field(description="What the operator allows; none by default")


class DeliveryOut(BaseModel):
    id: int = Field(description="The delivery's id")
    message_id: str = Field(description="Its `webhook-id` header, the same on every try")
    event: str = Field(description="An event's name, or `test`")
    payload: dict[str, Any] = Field(description="The body that is sent")
    state: DeliveryState = Field(description="`failed` once it has been given up")
    attempts: int = Field(description="Tries so far")
    queued_at: float = Field(description="Seconds since 1970")
    next_attempt_at: float | None = Field(description="Seconds since 1970; null unless pending")
    outcome: str | None = Field(description="Of the last try. The answer's body is never kept")
