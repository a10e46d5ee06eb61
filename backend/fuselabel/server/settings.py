"""The operator's settings, from FUSELABEL_* environment variables."""

import secrets
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from filelock import FileLock
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict
from sqlalchemy import URL, make_url

LOOPBACK_HOSTS = frozenset({"localhost", "127.0.0.1", "::1"})


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FUSELABEL_", env_ignore_empty=True)

    data_dir: Path = Path("fuselabel-data")
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    public_url: str | None = Field(None, pattern=r"^https?://[^/]+/?$")
    allowed_hosts: str = ""
    worker_token: SecretStr | None = Field(None, min_length=24)
    lease_seconds: float = Field(600, gt=0)
    default_detectors: bool = True
    default_embedder: bool = True
    webhook_addresses: str = ""
    media_url: str | None = Field(None, pattern=r"^s3://[^/]+(/.*)?$")
    s3_endpoint: str | None = Field(None, pattern=r"^https?://[^/@]+/?$")
    s3_region: str = "us-east-1"
    s3_access_key: SecretStr | None = None
    s3_secret_key: SecretStr | None = None
    monitor_token: SecretStr | None = Field(None, min_length=24)
    log_format: Literal["text", "json"] = "text"
    log_level: Literal["info", "warning", "error"] = "warning"

    @property
    def database(self) -> URL:
        if self.database_url is None:
            return URL.create("sqlite", database=str(self.data_dir.resolve() / "fuselabel.db"))
        url = make_url(self.database_url.get_secret_value())
        # Left alone, SQLAlchemy would pick psycopg 3, which is not installed.
        bare = url.drivername in ("postgres", "postgresql")
        return url.set(drivername="postgresql+psycopg2") if bare else url

    @property
    def hosts(self) -> frozenset[str]:
        """The names under which the server may be reached."""
        named = [urlsplit(self.public_url or "").hostname or "", *self.allowed_hosts.split(",")]
        return LOOPBACK_HOSTS | {host.strip().lower() for host in named if host.strip()}

    def create_data_dir(self) -> None:
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)

    def resolve_worker_token(self) -> str:
        """Return the configured token, or else this installation's own random one."""
        if self.worker_token:
            return self.worker_token.get_secret_value()
        path = self.data_dir / "worker-token"
        with FileLock(self.data_dir / "setup.lock"):
            path.touch(mode=0o600)
            if not path.read_text().strip():
                path.write_text(secrets.token_urlsafe(32))
            return path.read_text().strip()
