from typing import cast

from sqlalchemy import delete, select, true
from sqlalchemy.orm import Session

from fuselabel.detector_specs import DEFAULT_BANK, DEFAULT_LIDAR_BANK
from fuselabel.errors import InputError
from fuselabel.server.accounts.caller import Caller, Role
from fuselabel.server.detectors.bank import join_bank
from fuselabel.server.detectors.scheduling import schedule_missing
from fuselabel.server.detectors.schemas import NewDetector
from fuselabel.server.embeddings.choosing import embed_by_default, lock_embedder
from fuselabel.server.fields import Page
from fuselabel.server.frames.listing import count_frames
from fuselabel.server.frames.models import Frame
from fuselabel.server.learning.models import Learning
from fuselabel.server.media.models import Kind
from fuselabel.server.projects.changes import changing
from fuselabel.server.projects.classes import append_classes
from fuselabel.server.projects.models import Project
from fuselabel.server.projects.schemas import NewClass, NewProject, ProjectChange, ProjectSummary
from fuselabel.server.projects.setup import Setup, load_setup, lock_project
from fuselabel.server.team.models import ProjectMedia


def create_project(
    session: Session,
    *,
    new: NewProject,
    default_bank: bool,
    default_embedder: bool = False,
    source_folder: str | None = None,
) -> int:
    """The flags say what a project that names no detectors gets: the bank, and the embedder too."""
    use_default = new.detectors is None and default_bank
    _refuse_second_looks(new.kind, new.post_validation)
    project = Project(
        name=new.name,
        kind=new.kind,
        source_folder=source_folder,
        # Only what was chosen is stored, so that the rest follows the defaults as they improve.
        fusion=new.fusion.model_dump(mode="json", exclude_unset=True),
        takes_detector_classes=not new.classes,
        fills_bank=use_default and new.kind == "image",
        post_validation=new.post_validation,
        guidelines=new.guidelines,
    )
    session.add(project)
    session.flush()
    session.add(Learning(project_id=project.id))
    append_classes(session, project_id=project.id, new=[NewClass(name=n) for n in new.classes])
    specs = DEFAULT_BANK if new.kind == "image" else DEFAULT_LIDAR_BANK
    default = [NewDetector(kind="model", spec=spec) for spec in specs]
    for detector in default if use_default else new.detectors or []:
        join_bank(session, project=project, new=detector)
    if use_default and default_embedder:
        embed_by_default(session, project_id=project.id)
    return project.id


def _refuse_second_looks(kind: str, post_validation: bool | None) -> None:
    if post_validation and kind != "image":
        raise InputError("post_validation: it looks again at a part of an image, not of a scan")


def change_project(session: Session, *, project_id: int, change: ProjectChange) -> None:
    with changing(session, project_id=project_id) as project:
        _refuse_second_looks(project.kind, change.post_validation)
        project.name = change.name or project.name
        if change.guidelines is not None:
            project.guidelines = change.guidelines
        if change.blind_share is not None:
            project.blind_share = change.blind_share
        if change.fusion:
            chosen = change.fusion.model_dump(mode="json", exclude_unset=True)
            project.fusion = project.fusion | chosen
        if change.post_validation is not None:
            project.post_validation = change.post_validation
        if change.post_validation and load_setup(session, project_id=project_id).runs_models:
            schedule_missing(session, project_id=project_id)


def delete_project(session: Session, *, project_id: int) -> None:
    lock_project(session, project_id=project_id)
    # The cascade would lock jobs before the embedder, against the order that workers keep.
    lock_embedder(session, project_id=project_id)
    session.execute(delete(ProjectMedia).where(ProjectMedia.project_id == project_id))
    session.execute(delete(Project).where(Project.id == project_id))


def projects_called(session: Session, *, name_or_id: str | None) -> dict[int, str]:
    """Their names by id. With no name, all projects."""
    rows = session.execute(select(Project.id, Project.name).order_by(Project.id))
    return {i: name for i, name in rows if name_or_id in (None, name, str(i))}


def find_project(session: Session, *, name_or_id: str | None) -> Setup:
    matches = list(projects_called(session, name_or_id=name_or_id))
    if len(matches) != 1:
        names = projects_called(session, name_or_id=None)
        choices = ", ".join(f"{i} ({name})" for i, name in names.items())
        none = "There is no project here; is --data the server's folder?"
        raise InputError(f"Choose one project with --project: {choices}." if names else none)
    return load_setup(session, project_id=matches[0])


def list_projects(
    session: Session, *, caller: Caller, after: int, limit: int
) -> Page[ProjectSummary]:
    cover = select(Frame.media_id).where(Frame.project_id == Project.id).order_by(Frame.id).limit(1)
    theirs = true() if caller.is_administrator else Project.id.in_(caller.roles)
    rows = session.execute(
        select(Project, cover.scalar_subquery())
        .where(Project.id > after, theirs)
        .order_by(Project.id)
        .limit(limit + 1)
    ).all()
    items = [
        ProjectSummary(
            id=project.id,
            name=project.name,
            kind=cast(Kind, project.kind),
            created_at=project.created_at,
            frames=count_frames(session, project_id=project.id),
            cover_media=media_id,
            role=cast(Role, caller.role_in(project.id)),
        )
        for project, media_id in rows[:limit]
    ]
    return Page(items=items, next_cursor=str(items[-1].id) if len(rows) > limit else None)
