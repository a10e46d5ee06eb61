from fuselabel.server.database.connection import Database


def watch_bank(database: Database, project_id: int) -> None:
    pass


def estimate_pruning(database: Database, project_id: int) -> None:
    pass
