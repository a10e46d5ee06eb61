from collections import Counter
from collections.abc import Mapping
from itertools import combinations

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel import fusion
from fuselabel.metrics.sums import Sums
from fuselabel.server.accounts.models import User
from fuselabel.server.insights import bks, reports, schemas
from fuselabel.server.insights.models import Scoreboard
from fuselabel.server.insights.score_schemas import (
    Accuracy,
    PersonInsight,
    Scores,
    ScoresOut,
    TeamWork,
)
from fuselabel.server.insights.stored import read_report, unscored
from fuselabel.server.learning.knowledge import current_knowledge
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.pruning.service import open_prompts

BKS_ROWS = 200
Confusion = Mapping[tuple[int | None, int | None], int]


def gather_insights(session: Session, *, project_id: int) -> schemas.Insights:
    setup = load_setup(session, project_id=project_id)
    ids = setup.bank.ids
    with current_knowledge(session, project_id=project_id) as knowledge:
        counts = knowledge.counts
        totals = {"frames": counts.frames, "objects": counts.objects}
        confusions = [counts.confusion(detector_id) for detector_id in ids]
        pairs = {pair: counts.diversity(*pair) for pair in combinations(ids, 2)}
        agreement = counts.agreement()
    commonest = bks.browse(session, setup=setup, limit=BKS_ROWS)
    return schemas.Insights(
        **totals,
        model_frames=knowledge.model_frame_count,
        detectors=[
            schemas.DetectorInsight(
                id=detector.id, name=detector.name, confusion=_cells(cells), classes=_rates(cells)
            )
            for detector, cells in zip(setup.active_detectors, confusions, strict=True)
        ],
        diversity=[
            schemas.PairInsight(first=a, second=b, disagreement=pair.disagreement, **pair._asdict())
            for (a, b), pair in pairs.items()
        ],
        mean_disagreement=fusion.mean_disagreement(pairs.values()),
        agreement=[
            schemas.AgreementBar(detectors_right=right, objects=objects)
            for right, objects in agreement.items()
        ],
        bks=commonest.items,
        bks_size=commonest.total,
        prune=open_prompts(session, project_id=project_id),
    )


def _cells(confusion: Confusion) -> list[schemas.ConfusionCell]:
    return [
        schemas.ConfusionCell(true=true, predicted=predicted, count=count)
        for (true, predicted), count in confusion.items()
    ]


def _rates(confusion: Confusion) -> list[schemas.ClassRates]:
    objects: Counter[int | None] = Counter()
    boxes: Counter[int | None] = Counter()
    for (true, predicted), count in confusion.items():
        objects[true] += count
        boxes[predicted] += count
    return [
        schemas.ClassRates(
            class_id=label,
            precision=confusion.get((label, label), 0) / boxes[label] if boxes[label] else None,
            recall=confusion.get((label, label), 0) / objects[label] if objects[label] else None,
        )
        for label in sorted(label for label in objects | boxes if label is not None)
    ]


def gather_scores(session: Session, *, project_id: int) -> ScoresOut:
    setup = load_setup(session, project_id=project_id)
    scores = read_report(session, project_id=project_id, kind=Scores)
    accuracy = read_report(session, project_id=project_id, kind=Accuracy)
    waiting = unscored(project_id, session.get(Scoreboard, project_id))
    return ScoresOut(
        **dict(scores or reports.scores(Sums(), [], setup)),
        accuracy=accuracy or Accuracy(frames=0, boxes=0, complete=True, detectors=[]),
        current=session.execute(waiting.limit(1)).first() is None,
    )


def gather_people(session: Session, *, project_id: int) -> list[PersonInsight]:
    load_setup(session, project_id=project_id)
    work = read_report(session, project_id=project_id, kind=TeamWork)
    people = sorted(work.people if work else [], key=lambda person: -person.frames)
    named = select(User.id, User.name).where(User.id.in_([person.id for person in people]))
    names = dict(session.execute(named).all())
    return [PersonInsight(name=names[person.id], **dict(person)) for person in people]
