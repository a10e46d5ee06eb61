from fuselabel.server.database.connection import Database


def score_frames(database: Database, project_id: int) -> None:
    pass
