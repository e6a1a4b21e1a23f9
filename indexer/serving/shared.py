"""The models that `compare`, `senses`, `neighbours` and the like keep between calls, until the program ends."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ctxsim.indexer.models.jobs import ModelRequest
from ctxsim.indexer.serving.models import LoadedModels, anchored
from ctxsim.query.store.manifest import ModelEntry

MOST_MODELS_KEPT = 4

models = LoadedModels()
_stamps: dict[ModelRequest, object] = {}


@contextmanager
def kept_models(wanted: Iterable[ModelRequest]) -> Iterator[LoadedModels]:
    """All are let go when there would be too many, or when a model's folder has been saved again."""
    stamps = {model: _stamp(Path(model.name)) for model in wanted}
    with models.lock:
        is_outdated = any(_stamps.get(model, stamp) != stamp for model, stamp in stamps.items())
        if is_outdated or len(models.facts.keys() | stamps.keys()) > max(MOST_MODELS_KEPT, len(stamps)):
            models.close()
            _stamps.clear()
        _stamps.update(stamps)
        models.start()
        yield models


def request_as_built(name: str, built: ModelEntry, device: str, trust_remote_code: bool) -> ModelRequest:
    """For vectors that can be compared with an index's."""
    request = ModelRequest(name, built.revision, device=device, trust_remote_code=trust_remote_code)
    return anchored(replace(request, marks=built.marks, prefix=built.prefix))


def _stamp(folder: Path) -> object:
    files = sorted(filter(Path.is_file, folder.iterdir())) if folder.is_dir() else []
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
