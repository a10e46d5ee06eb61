import io
import tarfile
from contextlib import closing

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import inspect, select, text
from typer.testing import CliRunner

from fuselabel.cli.main import app as command_line
from fuselabel.errors import InputError
from fuselabel.server.app import create_app
from fuselabel.server.context import Server
from fuselabel.server.database.connection import Database
from fuselabel.server.database.tables import metadata
from fuselabel.server.media.folder_files import FolderFiles
from fuselabel.server.media.store import open_store
from fuselabel.server.operations.backup.restoring import restore_backup
from fuselabel.server.operations.backup.saving import write_backup
from fuselabel.server.settings import Settings
from tests.server.lived_in import fill, look
from tests.support.api import Api, image_bytes

on_sqlite = pytest.mark.parametrize("server", ["sqlite"], indirect=True)


def backup_of(database, **options):
    write_backup(database, file := io.BytesIO(), **options)
    return file.getvalue()


def restore(content, settings):
    settings.create_data_dir()
    with closing(Database(settings.database)) as database:
        return restore_backup(database, open_store(settings), io.BytesIO(content))


def every_row(database):
    with database.read() as session:
        return {
            table.name: session.execute(select(table).order_by(*table.primary_key)).all()
            for table in metadata.tables.values()
        }


def signed_in_like(api, server):
    return Api(
        TestClient(create_app(server), base_url="http://127.0.0.1", headers=api.http.headers)
    )


@pytest.fixture
def elsewhere(server, tmp_path, postgresql):
    """A new installation on the other kind of database."""
    url = None if server.settings.database_url else postgresql.new_database()
    return Settings(data_dir=tmp_path / "elsewhere", database_url=url, broker_url=None)


def test_every_row_and_file_crosses_to_the_other_database(
    server, api, member, run_fusion_jobs, elsewhere
):
    fill(api, server.database, run_fusion_jobs)
    annotator = member(1, "annotator")
    annotator.submit(annotator.next(1))
    seen, rows = look(api), every_row(server.database)
    # As compose does, a server has been started there.
    Server.open(elsewhere).database.close()
    restore(backup_of(server.database), elsewhere)

    restored = Server.open(elsewhere)
    with closing(restored.database):
        assert every_row(restored.database) == rows
        with restored.database.read() as session:
            no_metadata = session.scalar(text("SELECT count(*) FROM frames WHERE extra IS NULL"))
            assert inspect(session.connection()).get_foreign_keys("frames")
        assert no_metadata == 6
        there = signed_in_like(api, restored)
        assert look(there) == seen
        assert there.progress(1)["frames"] == api.progress(1)["frames"]
        there.submit(there.next(1))
        assert there.progress(1)["frames"]["done"] == api.progress(1)["frames"]["done"] + 1
        # The deleted project's id, and its frame's, are not used again.
        assert there.add_frames(there.create_project(), [{}]) == [12]
        assert there.create_project() == 5


def test_a_backup_is_of_one_moment_while_people_work(server, api, project, elsewhere):
    api.add_frames(project, [{}] * 3)
    api.submit(api.next(project))
    before = every_row(server.database)

    class Slow(io.BytesIO):
        def write(self, content):
            if task := api.next(project):
                api.submit(task)
            return super().write(content)

    with pytest.MonkeyPatch.context() as patch:
        # The tar file's buffer would hold so small a backup whole.
        patch.setattr("fuselabel.server.operations.backup.saving.BUFFER_BYTES", 512)
        write_backup(server.database, file := Slow())
    assert api.progress(project)["frames"]["done"] == 3
    restore(file.getvalue(), elsewhere)
    with closing(Database(elsewhere.database)) as restored:
        assert every_row(restored) == before


def test_a_damaged_backup_restores_nothing_and_used_data_is_never_replaced(
    server, api, project, elsewhere
):
    api.add_frames(project, [{}])
    whole = backup_of(server.database)
    with tarfile.open(fileobj=io.BytesIO(whole)) as archive:
        members = {member.name: member for member in archive}
    [photo] = [member for name, member in members.items() if name.startswith("media/")]
    frames = members["tables/frames/0.msgpack.gz"]

    def flipped(member):
        at = member.offset_data + member.size // 2
        return whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]

    cut = [whole[: members["end.json"].offset], whole[: photo.offset_data + 9]]
    for content in (*cut, flipped(photo), flipped(frames)):
        with pytest.raises(InputError, match="damaged, and nothing was restored"):
            restore(content, elsewhere)
    for content in (b"", image_bytes()):
        with pytest.raises(InputError, match="not a file that `fuselabel backup` wrote"):
            restore(content, elsewhere)
    with closing(Database(elsewhere.database)) as untouched:
        assert inspect(untouched.backend.engine).get_table_names() == []
    with pytest.raises(InputError, match="a restore replaces nothing"):
        restore(whole, server.settings)


@on_sqlite
def test_a_database_that_a_server_is_using_is_not_restored_into(server, elsewhere):
    running = Server.open(elsewhere)
    with closing(running.database), pytest.raises(InputError, match="Stop the server"):
        restore(backup_of(server.database), elsewhere)


@on_sqlite
def test_the_commands_say_what_a_backup_lacks(server, api, project, tmp_path):
    def run(*arguments, data=server.settings.data_dir):
        result = CliRunner().invoke(command_line, [*map(str, arguments), "--data", str(data)])
        return result.stderr + str(result.exception or "")

    (indexed := tmp_path / "indexed.jpg").write_bytes(image_bytes(color="red"))
    [media] = FolderFiles(server.database, server.media, in_place=True).media_ids([indexed])
    api.add_frames(project, [{}], media)
    stored, file = api.upload(), tmp_path / "backup.tar"
    assert "indexed in place: 1. Only their paths" in run("backup", file)
    assert file.stat().st_mode & 0o077 == 0
    assert "exists" in run("backup", file)
    assert "and 2 files" in run("backup", file, "--force", "--media", "all")
    indexed.unlink()
    assert "Restored 1 project, 1 frame," in run("restore", file, data=tmp_path / "new")
    assert open_store(Settings(data_dir=tmp_path / "new")).read(media, "original")

    server.media.path(stored, "original").write_bytes(b"rotten")
    assert f"lacks 1 file, missing or damaged: {stored}" in run("backup", file, "--force")
    assert "There is no data in" in run("backup", tmp_path / "b.tar", data=tmp_path / "typo")
    assert "No such file" in run("restore", tmp_path / "absent.tar", data=tmp_path / "typo")
    assert not list(tmp_path.glob("*.partial"))
