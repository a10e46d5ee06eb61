"""The embedder's jobs. Whatever goes wrong becomes part of the report."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future

from fuselabel import worker_protocol as protocol
from fuselabel_workers.detectors.batches import or_error
from fuselabel_workers.detectors.interface import LoadError, describe
from fuselabel_workers.embedders.interface import Embedder, Vectors
from fuselabel_workers.embedders.loading import downloader, load_embedder
from fuselabel_workers.embedders.stream import embed_frames


def start_download(work: protocol.LoadEmbedderWork, threads: Executor) -> Future[object]:
    try:
        return threads.submit(downloader(work.spec))
    except LoadError as error:
        failed: Future[object] = Future()
        failed.set_exception(error)
        return failed


def try_loading_embedder(
    work: protocol.LoadEmbedderWork, download: Future[object]
) -> protocol.EmbedderLoaded:
    try:
        download.result()
        embedder = load_embedder(work.spec)
    except Exception as error:
        return protocol.EmbedderLoaded(error=describe(error))
    return protocol.EmbedderLoaded(embedder.version, embedder.dimensions, embedder.no_text_reason)


def load_same_embedder(model: protocol.EmbeddingModel) -> Embedder:
    embedder = load_embedder(model.spec)
    if embedder.version != model.version:
        raise LoadError(
            f"the weights of {model.spec} have changed, so new vectors would not match the old; "
            "choose it again to embed everything anew"
        )
    return embedder


def run_photos(
    embedder: Embedder, frames: Iterable[protocol.PhotoWork], read: Callable[[str], bytes]
) -> Iterator[protocol.PhotoReport]:
    """A photo that frames share is left to the first, whose job is tried again if it fails."""
    seen: set[str] = set()

    def unseen(media_ids: list[str]) -> list[str]:
        new = [media_id for media_id in media_ids if media_id not in seen]
        seen.update(new)
        return new

    photos = ((frame.job_id, unseen(frame.media_ids)) for frame in frames)
    for job_id, results in embed_frames(embedder, photos, read):
        vectors = {i: _as_bytes(v) for i, v in results.items() if not isinstance(v, str)}
        error = next((result for result in results.values() if isinstance(result, str)), None)
        yield protocol.PhotoReport(job_id, vectors, error)


def run_texts(work: protocol.TextWork) -> protocol.TextReport:
    if not work.texts:
        return protocol.TextReport({}, {})
    vectors = or_error(lambda: load_same_embedder(work.model).embed_texts(work.texts))
    if isinstance(vectors, str):
        return protocol.TextReport({}, dict.fromkeys(work.texts, vectors))
    return protocol.TextReport(dict(zip(work.texts, map(_as_bytes, vectors), strict=True)), {})


def _as_bytes(vector: Vectors) -> bytes:
    return vector.astype("<f4").tobytes()
