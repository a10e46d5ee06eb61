from sqlalchemy import bindparam, insert, select, text

from fuselabel.server.database import counting
from fuselabel.server.database.preparing import prepared
from fuselabel.server.database.statements import insert_many, run
from fuselabel.server.frames.models import Frame
from fuselabel.server.learning.models import CountChange


def test_a_prepared_statement_takes_new_values_each_time(server, project):
    add = prepared(insert(CountChange))
    find = prepared(select(CountChange.tally).where(CountChange.version == bindparam("version")))
    with server.database.write() as session:
        for versions in ([1], [2], [3, 4], [5, 6]):
            rows = [{"project_id": project, "version": n, "tally": bytes([n])} for n in versions]
            session.connection().execute(add, rows)
        found = [run(session, find, version=n).scalar() for n in range(1, 8)]
    assert found == [*(bytes([n]) for n in range(1, 7)), None]


def test_a_prepared_statement_outlives_a_rollback(server):
    double = prepared(text("SELECT 2 * :number, '100%'"))
    with server.database.write() as session:
        assert run(session, double, number=1).one() == (2, "100%")
        session.rollback()
        assert run(session, double, number=4).one() == (8, "100%")


def test_rows_inserted_in_bulk_come_back_as_they_were(server, api, project):
    common = {"project_id": project, "media_id": api.upload(), "status": "todo"}
    rows = [
        {
            "name": 'é\\"%s',
            "extra": {"a\0": [1.5, None]},
            "timestamp": 0.1 + 0.2,
            "preview": b"\0\xff",
        },
        {"name": "null", "extra": None, "timestamp": None, "preview": None},
    ]
    rows = [{**common, **row, "world_from_lidar": row["timestamp"] and [[1e-300]]} for row in rows]
    with server.database.write() as session:
        assert insert_many(session, Frame, rows[:1], new_only=["name"]) == [(rows[0]["name"],)]
        assert insert_many(session, Frame, rows, new_only=["name"]) == [("null",)]
        stored = select(*(getattr(Frame, name) for name in rows[0])).order_by(Frame.id)
        assert [row._asdict() for row in session.execute(stored)] == rows


def test_only_large_counts_are_reused(api, project, monkeypatch):
    monkeypatch.setattr(counting, "ALWAYS_COUNTED", 2)
    monkeypatch.setattr(counting, "ROWS_A_SECOND", 0.001)
    media, totals = api.upload(), []
    for name in "abcd":
        api.push(project, [{"name": name, "media": media}])
        totals.append(api.progress(project)["frames"]["total"])
    assert totals == [1, 2, 3, 3]
