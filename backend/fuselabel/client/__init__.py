"""A typed client for a Fuselabel server."""

from fuselabel.client.connection import ServerError, UnreachableError
from fuselabel.client.project import Client, Project
from fuselabel.client.types import (
    Detection,
    ExportReport,
    Frame,
    ImportReport,
    NewFrame,
    Object,
    Problem,
    PushReport,
    Task,
)

__all__ = [
    "Client",
    "Detection",
    "ExportReport",
    "Frame",
    "ImportReport",
    "NewFrame",
    "Object",
    "Problem",
    "Project",
    "PushReport",
    "ServerError",
    "Task",
    "UnreachableError",
]
