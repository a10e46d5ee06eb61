from fastapi import APIRouter

from fuselabel.server.fields import Page
from fuselabel.server.web.dependencies import CurrentServer, Cursor, Limit, PathBigId, PathId
from fuselabel.server.webhooks import service
from fuselabel.server.webhooks.schemas import (
    CreatedWebhook,
    DeliveryOut,
    NewWebhook,
    WebhookChange,
    WebhookOut,
    Webhooks,
)

router = APIRouter(prefix="/projects/{project_id}/webhooks", tags=["webhooks"])


@router.get("")
def list_webhooks(project_id: PathId, server: CurrentServer) -> Webhooks:
    """The project's webhooks, and the addresses that the operator allows."""
    allowed = server.settings.webhook_addresses
    with server.database.read() as session:
        return service.list_webhooks(session, project_id=project_id, allowed=allowed)


@router.post("")
def add_webhook(project_id: PathId, body: NewWebhook, server: CurrentServer) -> CreatedWebhook:
    """Only this answer holds the secret, with which the receiver checks signatures."""
    allowed = server.settings.webhook_addresses
    with server.database.write() as session:
        return service.add_webhook(session, project_id=project_id, new=body, allowed=allowed)


@router.patch("/{webhook_id}")
def change_webhook(
    project_id: PathId, webhook_id: PathId, body: WebhookChange, server: CurrentServer
) -> WebhookOut:
    """Change its address or its events. The secret stays."""
    allowed = server.settings.webhook_addresses
    with server.database.write() as session:
        webhook = service.lock_webhook(session, project_id=project_id, webhook_id=webhook_id)
        return service.change_webhook(session, webhook=webhook, change=body, allowed=allowed)


@router.delete("/{webhook_id}", status_code=204)
def delete_webhook(project_id: PathId, webhook_id: PathId, server: CurrentServer) -> None:
    """Its deliveries go with it, those that still wait too."""
    with server.database.write() as session:
        session.delete(service.lock_webhook(session, project_id=project_id, webhook_id=webhook_id))


@router.post("/{webhook_id}/test", status_code=204)
def send_test_event(project_id: PathId, webhook_id: PathId, server: CurrentServer) -> None:
    """Queue a message of the type `test`. The deliveries show what becomes of it."""
    with server.database.write() as session:
        webhook = service.lock_webhook(session, project_id=project_id, webhook_id=webhook_id)
        service.send_test(session, webhook=webhook)


@router.get("/{webhook_id}/deliveries")
def list_deliveries(
    project_id: PathId,
    webhook_id: PathId,
    server: CurrentServer,
    cursor: Cursor = "",
    limit: Limit = 50,
) -> Page[DeliveryOut]:
    """The newest first. They are kept for 30 days."""
    before = int(cursor) if cursor else None
    with server.database.read() as session:
        webhook = service.find_webhook(session, project_id=project_id, webhook_id=webhook_id)
        return service.list_deliveries(session, webhook=webhook, before=before, limit=limit)


@router.post("/{webhook_id}/deliveries/{delivery_id}/resend", status_code=204)
def resend_delivery(
    project_id: PathId, webhook_id: PathId, delivery_id: PathBigId, server: CurrentServer
) -> None:
    """Send the same message again, with the same `webhook-id`."""
    with server.database.write() as session:
        webhook = service.lock_webhook(session, project_id=project_id, webhook_id=webhook_id)
        service.resend(session, webhook=webhook, delivery_id=delivery_id)
