"""Photos for the square detector."""

from pathlib import Path

from PIL import Image

DETECTOR_FILE = Path(__file__).with_name("square_detector.py")
SQUARES = f"python:{DETECTOR_FILE}:Squares"


def square_box(number):
    return [number, 20, number + 60, 80]


def write_squares(folder, numbers):
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        image = Image.new("RGB", (320, 120))
        image.paste("white", square_box(number))
        image.save(folder / f"{number}.png")
    return folder
