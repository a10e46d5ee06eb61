import heapq
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations

from sqlalchemy.orm import Session

from fuselabel import fusion
from fuselabel.server.insights import schemas
from fuselabel.server.learning.knowledge import current_knowledge
from fuselabel.server.projects.setup import load_setup

BKS_ROWS = 200


def gather_insights(session: Session, *, project_id: int) -> schemas.Insights:
    detectors = load_setup(session, project_id=project_id).active_detectors
    ids = [detector.id for detector in detectors]
    with current_knowledge(session, project_id=project_id) as knowledge:
        counts = knowledge.counts
        totals = {"frames": counts.frames, "objects": counts.objects}
        confusions = [counts.confusion(detector_id) for detector_id in ids]
        pairs = {pair: counts.diversity(*pair) for pair in combinations(ids, 2)}
        agreement, table = counts.agreement(), counts.bks()
    commonest = heapq.nlargest(BKS_ROWS, table.items(), key=lambda row: sum(row[1].values()))
    return schemas.Insights(
        **totals,
        model_frames=knowledge.model_frame_count,
        detectors=[
            schemas.DetectorInsight(id=detector.id, name=detector.name, confusion=_cells(confusion))
            for detector, confusion in zip(detectors, confusions, strict=True)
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
        bks=[_bks_row(ids, key, truths) for key, truths in commonest],
        bks_size=len(table),
        prune=[],
    )


def _cells(confusion: Mapping[tuple[int | None, int | None], int]) -> list[schemas.ConfusionCell]:
    return [
        schemas.ConfusionCell(true=true, predicted=predicted, count=count)
        for (true, predicted), count in confusion.items()
    ]


def _bks_row(
    detector_ids: Sequence[int], key: fusion.BksKey, truths: Mapping[int | None, int]
) -> schemas.BksRow:
    said = dict(key)
    votes = [said.get(detector_id, fusion.Vote.NOT_RUN) for detector_id in detector_ids]
    return schemas.BksRow.model_validate(
        {
            "votes": [
                vote.name.lower() if isinstance(vote, fusion.Vote) else vote for vote in votes
            ],
            "truths": [{"class_id": c, "count": n} for c, n in Counter(truths).most_common()],
        }
    )
