"""Listing someone's folder."""

import os
from collections.abc import Collection
from pathlib import Path

from natsort import natsorted

from fuselabel.errors import InputError

# Besides hidden files: Synology's thumbnails, and the folders that disks come with.
HIDDEN = (".", "@eaDir", "lost+found", "$RECYCLE.BIN", "System Volume Information")


def find_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """List the files below a folder in natural order, without hidden files and folders."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    found, seen = [], set()
    for parent, folders, files in os.walk(folder, onerror=_refuse_folder, followlinks=True):
        # A link may lead to a folder that has been listed, or to its own parent.
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(HIDDEN))
        paths = (Path(parent, name) for name in files if not name.startswith(HIDDEN))
        found += [path for path in paths if path.suffix.lower() in suffixes]
    return natsorted(found)


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"{error.filename} cannot be listed: {error.strerror}")
