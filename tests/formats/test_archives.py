import gzip
import io
import tarfile

import pytest

from fuselabel.errors import InputError, TooLargeError
from fuselabel.formats import archives
from tests.support.datasets import zipped


def tarred(files, link=None):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        if link:
            entry = tarfile.TarInfo(link)
            entry.type, entry.linkname = tarfile.SYMTYPE, "../outside.txt"
            archive.addfile(entry)
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return content.getvalue()


@pytest.fixture
def unpack(tmp_path):
    def unpack(content, name="upload"):
        (tmp_path / name).write_bytes(content)
        (folder := tmp_path / "out").mkdir()
        assert archives.unpack(tmp_path / name, folder)
        return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if not p.is_dir())

    return unpack


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_only_label_files_are_unpacked(unpack, pack):
    names = ["./a/1.TXT", "/b.json", "c\\d.txt", "scan.bin", "__MACOSX/a/._1.TXT"]
    assert unpack(pack(dict.fromkeys(names, "x"))) == ["a/1.TXT", "b.json", "c/d.txt"]


def test_a_link_is_not_unpacked(unpack):
    assert unpack(tarred({"a.txt": ""}, link="b.txt")) == ["a.txt"]


def test_a_gzipped_file_keeps_its_name(unpack):
    assert unpack(gzip.compress(b"{}"), "labels.json.gz") == ["labels.json"]


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_entry_that_leads_outside_is_refused(unpack, pack, tmp_path):
    with pytest.raises(InputError, match="leads outside"):
        unpack(pack({"../outside.txt": "x"}))
    assert not (tmp_path / "outside.txt").exists()


@pytest.mark.parametrize(
    "content",
    [
        zipped({"a.txt": " " * 99_999}),
        tarred({"scan.bin": " " * 99_999, "a.txt": ""}),
        gzip.compress(b" " * 99_999),
        zipped({f"{number}.bin": "" for number in range(11)}),
    ],
    ids=["zip", "tar", "gzip", "entries"],
)
def test_limits_hold(unpack, content, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 50_000)
    monkeypatch.setattr(archives, "MAX_ENTRIES", 10)
    with pytest.raises(TooLargeError, match="limit"):
        unpack(content)


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_that_is_cut_short_is_refused(unpack, pack):
    with pytest.raises(InputError, match="cannot be unpacked"):
        unpack(pack({"a.txt": str(list(range(9999)))})[:-200])
