"""Every table, for migrations."""

from fuselabel.server.accounts import models as accounts
from fuselabel.server.cues import models as cues
from fuselabel.server.database.base import Base
from fuselabel.server.detectors import models as detectors
from fuselabel.server.embeddings import models as embeddings
from fuselabel.server.explore import models as explore
from fuselabel.server.frames import filters as frame_filters
from fuselabel.server.frames import models as frames
from fuselabel.server.imports import models as imports
from fuselabel.server.insights import models as insights
from fuselabel.server.jobs import models as jobs
from fuselabel.server.labelling import models as labelling
from fuselabel.server.learning import models as learning
from fuselabel.server.media import models as media
from fuselabel.server.projects import models as projects
from fuselabel.server.pruning import models as pruning
from fuselabel.server.review import models as review
from fuselabel.server.rounds import models as rounds
from fuselabel.server.scenes import models as scenes
from fuselabel.server.second_looks import models as second_looks
from fuselabel.server.suggestions import models as suggestions
from fuselabel.server.team import models as team
from fuselabel.server.webhooks import models as webhooks

FEATURES = (
    accounts,
    detectors,
    frames,
    frame_filters,
    jobs,
    labelling,
    learning,
    media,
    projects,
    second_looks,
    suggestions,
    cues,
    explore,
    rounds,
    embeddings,
    scenes,
    team,
    review,
    pruning,
    webhooks,
    insights,
    imports,
)
metadata = Base.metadata
