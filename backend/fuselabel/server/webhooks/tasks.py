from fuselabel.server.database.connection import Database


def deliver_events(database: Database, project_id: int) -> None:
    pass
