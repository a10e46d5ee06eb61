import numpy as np
from sqlalchemy.orm import Session

from fuselabel.errors import InputError, NotFoundError
from fuselabel.points.click import Choice, fit_click
from fuselabel.points.patch import Cloud
from fuselabel.server.fitting.schemas import ClassSize, Click, FittedBox
from fuselabel.server.fitting.sizes import class_sizes
from fuselabel.server.frames.models import Frame
from fuselabel.server.media.scans import load_points
from fuselabel.server.projects.setup import Setup, load_setup


def active_sizes(session: Session, *, setup: Setup) -> list[ClassSize]:
    sizes = class_sizes(session, setup=setup)
    return [size for class_id, size in sizes.items() if class_id in setup.bank.class_set]


def fit_cuboid(session: Session, *, frame_id: int, click: Click) -> FittedBox:
    """This stores nothing: the editor adds the cuboid to its draft."""
    frame = session.get(Frame, frame_id)
    if frame is None:
        raise NotFoundError(f"There is no frame {frame_id}.")
    setup = load_setup(session, project_id=frame.project_id)
    if click.class_id is None:
        sizes = active_sizes(session, setup=setup)
    elif click.class_id < len(setup.class_names):
        own = class_sizes(session, setup=setup).get(click.class_id)
        sizes = [own] if own else []
    else:
        raise InputError(f"class_id: there is no class {click.class_id} in this project")
    points = load_points(session, frame.media_id)
    choices = [Choice(entry.size, entry.count) for entry in sizes]
    box, chosen = fit_click(Cloud(points.xyz, points.heights), np.array(click.point), choices)
    class_id = click.class_id if chosen is None else sizes[chosen].class_id
    return FittedBox(box=box.tolist(), class_id=class_id)
