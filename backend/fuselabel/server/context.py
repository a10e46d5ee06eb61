"""What one server process holds."""

from dataclasses import dataclass
from typing import Self

from filelock import FileLock

from fuselabel.server.accounts.service import ensure_administrator
from fuselabel.server.database.connection import Database
from fuselabel.server.media.store import MediaStore, open_store
from fuselabel.server.settings import Settings
from fuselabel.server.webhooks.addresses import allowed_addresses


@dataclass(frozen=True)
class Server:
    settings: Settings
    database: Database
    media: MediaStore
    worker_token: str
    administrator_id: int

    @classmethod
    def open(cls, settings: Settings) -> Self:
        """Create or upgrade the storage; any number of processes may do so at once."""
        # A slip in the list should show now, and not at the first delivery.
        allowed_addresses(settings.webhook_addresses)
        settings.create_data_dir()
        media = open_store(settings)
        database = Database(settings.database, media=media, settings=settings)
        with FileLock(settings.data_dir / "setup.lock"):
            database.migrate()
        with database.write() as session:
            administrator_id = ensure_administrator(session)
        return cls(settings, database, media, settings.resolve_worker_token(), administrator_id)
