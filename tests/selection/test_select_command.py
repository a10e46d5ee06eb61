import csv
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from fuselabel.cli.main import app
from fuselabel.errors import InputError
from tests.selection.shapes import blobs, scipy_clusters

VECTORS = blobs(np.random.default_rng(0), 60, 16, 4)


@pytest.fixture
def select(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(vectors, *options):
        if vectors is not None:
            np.save("x.npy", vectors)
        arguments = ["select", "--embeddings=x.npy", "--out=picks.csv", "--count=1", *options]
        assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
        with (tmp_path / "picks.csv").open() as file:
            return list(csv.DictReader(file))

    return run


def with_row(values):
    return np.vstack([VECTORS[:3], np.broadcast_to(values, (2, 16))])


@pytest.mark.parametrize("strategy", ["open-world", "novelty", "random"])
def test_each_row_gets_a_line_with_its_cluster_and_rank(select, strategy):
    lines = select(VECTORS, "--count=25", "--threshold=0.1", f"--strategy={strategy}")

    assert list(lines[0]) == ["row", "cluster", "rank"]
    assert [int(line["row"]) for line in lines] == list(range(60))
    assert [int(line["cluster"]) for line in lines] == scipy_clusters(VECTORS, 0.1).tolist()
    assert sorted(int(line["rank"]) for line in lines if line["rank"]) == list(range(1, 26))


def test_the_smallest_clusters_come_first(select):
    lines = select(VECTORS, "--count=60")
    clusters = [int(line["cluster"]) for line in sorted(lines, key=lambda line: int(line["rank"]))]
    assert (np.diff(np.bincount(clusters)[clusters]) >= 0).all()


@pytest.mark.parametrize(
    "save",
    [
        lambda rows: rows.astype(np.float16),
        lambda rows: rows.astype(np.float64),
        lambda rows: rows.astype(">f4"),
        lambda rows: rows.astype(np.int8),
        lambda rows: rows * 2.0**100,
        lambda rows: rows[:, None, :],
        lambda rows: rows[:, :, None, None],
        np.asfortranarray,
    ],
)
def test_how_the_numbers_are_stored_changes_nothing(select, save):
    whole = np.round(VECTORS * 127)
    assert select(save(whole), "--count=9") == select(whole, "--count=9")


def test_one_row_is_enough(select):
    assert select(VECTORS[:1]) == [{"row": "0", "cluster": "0", "rank": "1"}]


@pytest.mark.parametrize(
    ("vectors", "options", "message"),
    [
        (with_row(0), [], r"Row 3 of the embeddings, counting from 0, is all zeros \(2 rows"),
        (with_row(np.nan), [], "3 of the embeddings, counting from 0, holds NaN or infinity"),
        (with_row(np.inf), [], "holds NaN or infinity"),
        (with_row(1e200), [], "too long or short"),
        (VECTORS[0], [], r"shape \(16,\)"),
        (VECTORS[:0], [], r"shape \(0, 16\)"),
        (VECTORS.reshape(2, 30, 16), [], "one row per image"),
        (VECTORS.astype(str), [], "not real numbers"),
        (VECTORS.astype(object), [], "pickled"),
        (np.array({"a.jpg": VECTORS[0]}), [], "pickled"),
        (None, [], "cannot be read: No such file"),
        (VECTORS, ["--count=61"], "more than the rows in x.npy: 60"),
        (VECTORS, ["--threshold=12.5"], "from 0 to 2"),
        (VECTORS, ["--out=x.npy"], "would overwrite"),
        (VECTORS, ["--out=missing/picks.csv"], "cannot be written"),
    ],
)
def test_bad_input_is_refused_by_its_cause(select, tmp_path, vectors, options, message):
    with pytest.raises(InputError, match=message):
        select(vectors, *options)
    assert not (tmp_path / "picks.csv").exists()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: content[:-5], "is cut short"),
        (lambda content: content[:40], "not a .npy file"),
        (lambda content: content.replace(b"}", b" "), "not a .npy file"),
        (lambda content: b"", "not a .npy file"),
        (lambda content: b"0.1,0.2\n0.3,0.4\n", "not a .npy file"),
    ],
)
def test_a_damaged_file_is_refused(select, tmp_path, spoil, message):
    np.save("x.npy", VECTORS)
    (tmp_path / "x.npy").write_bytes(spoil((tmp_path / "x.npy").read_bytes()))
    with pytest.raises(InputError, match=message):
        select(None)


def test_a_gpu_that_is_asked_for_and_missing_is_an_error(select, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match="torch is not installed"):
        select(VECTORS, "--device=cuda")


def test_the_command_loads_no_heavy_library(tmp_path):
    np.save(tmp_path / "x.npy", VECTORS)
    command = "-X importtime -m fuselabel select --embeddings x.npy --count 3 --out picks.csv"
    result = subprocess.run(
        [sys.executable, *command.split()], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"torch", "numba", "scipy", "pandas", "sqlalchemy"}
