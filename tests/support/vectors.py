"""Give a project vectors, as if a model had made them."""

from fuselabel.embedder_specs import EXTERNAL
from fuselabel.server.database.dialects import replace_rows
from fuselabel.server.embeddings.choosing import choose_embedder, lock_embedder
from fuselabel.server.embeddings.models import TextVector
from fuselabel.server.embeddings.texts import normal_text
from fuselabel.server.embeddings.vectors import pack_vector, store_vectors


def give_vectors(database, project_id, photos, texts=None):
    """`photos` maps media ids to vectors. `texts` does so for texts, and turns text features on."""
    with database.write() as session:
        choose_embedder(session, project_id=project_id, spec=EXTERNAL)
        embedder = lock_embedder(session, project_id=project_id)
        size = embedder.dimensions = len(next(iter(photos.values())))
        packed = {media_id: pack_vector(vector, size) for media_id, vector in photos.items()}
        store_vectors(session, embedder=embedder, packed=packed)
        if texts:
            embedder.no_text_reason = None
            rows = [
                {"project_id": project_id, "text": normal_text(t), "vector": pack_vector(v, size)}
                for t, v in texts.items()
            ]
            replace_rows(session, TextVector, rows)
