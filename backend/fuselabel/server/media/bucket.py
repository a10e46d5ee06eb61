"""S3-compatible storage. Browsers and model workers never see it: the API hands files on."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fuselabel.errors import InputError
from fuselabel.server.operations.outages import StorageError
from fuselabel.server.settings import Settings


class Bucket:
    def __init__(self, settings: Settings) -> None:
        assert settings.media_url
        self.url = settings.media_url.rstrip("/")
        if not (settings.s3_access_key and settings.s3_secret_key):
            raise InputError(
                "FUSELABEL_MEDIA_URL needs FUSELABEL_S3_ACCESS_KEY and FUSELABEL_S3_SECRET_KEY."
            )
        # Otherwise botocore may ask a cloud's metadata address for keys or for its region.
        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
        try:
            from s3fs import S3FileSystem
        except ImportError:
            raise InputError('FUSELABEL_MEDIA_URL needs: pip install "fuselabel[s3]"') from None
        self._options = {
            "key": settings.s3_access_key.get_secret_value(),
            "secret": settings.s3_secret_key.get_secret_value(),
            "endpoint_url": settings.s3_endpoint,
            "client_kwargs": {"region_name": settings.s3_region},
            "config_kwargs": {
                "max_pool_connections": 40,
                # Someone is waiting, and s3fs tries again too.
                "retries": {"total_max_attempts": 2},
                # Not every server takes the checksums that botocore would add.
                "request_checksum_calculation": "when_required",
                "response_checksum_validation": "when_required",
            },
            # More would ask for each file's size before reading it.
            "max_concurrency": 1,
            # Other processes write there too.
            "use_listings_cache": False,
        }
        self._file_system = S3FileSystem

    def read(self, key: str) -> bytes | None:
        with self._reaching() as files:
            try:
                return bytes(files.cat_file(f"{self.url}/{key}"))
            except FileNotFoundError:
                return None

    def has(self, key: str) -> bool:
        with self._reaching() as files:
            bucket, path, _ = files.split_path(f"{self.url}/{key}")
            try:
                # `exists` would list the bucket as well, in case the key is a folder.
                files.call_s3("head_object", Bucket=bucket, Key=path)
            except FileNotFoundError:
                return False
            return True

    def write(self, key: str, content: bytes) -> None:
        with self._reaching() as files:
            files.pipe_file(f"{self.url}/{key}", content)

    @contextmanager
    def _reaching(self) -> Iterator[Any]:
        from botocore.exceptions import BotoCoreError

        try:
            # fsspec keeps one client for the same options, and a new one after a fork.
            yield self._file_system(**self._options)
        except (OSError, BotoCoreError) as error:
            raise StorageError(f"{self.url} cannot be used: {error}") from error
