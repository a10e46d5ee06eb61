from fuselabel.server.database.connection import Database


def watch_bank(database: Database, project_id: int) -> None:
    pass
