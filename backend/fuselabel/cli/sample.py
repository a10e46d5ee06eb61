"""Public-domain and CC0 photos that ship with scikit-image, which credits each in its docs."""

import shutil
from importlib.util import find_spec
from pathlib import Path

from fuselabel.errors import InputError
from fuselabel.server.settings import Settings

PHOTOS = ("coffee.png", "astronaut.png", "chelsea.png", "camera.png", "rocket.jpg")


def sample_photos() -> list[Path]:
    package = find_spec("skimage")
    if package is None or package.origin is None:
        raise InputError("The sample photos come with the pip extra fuselabel[sample].")
    return [Path(package.origin).parent / "data" / name for name in PHOTOS]


def copy_sample_photos(settings: Settings) -> Path:
    photos = sample_photos()
    settings.create_data_dir()
    folder = settings.data_dir / "Sample photos"
    folder.mkdir(exist_ok=True)
    for photo in photos:
        shutil.copyfile(photo, folder / photo.name)
    return folder
