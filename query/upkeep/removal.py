"""`ctxsim index remove`. Files go last, so a kill leaves spare files and never a missing one."""

from contextlib import suppress
from pathlib import Path

from ctxsim.query.errors import StorageError, unknown
from ctxsim.query.publishing import publish
from ctxsim.query.publishing.measures import delete_measures
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import changing, open_results
from ctxsim.query.store.files import delete
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.shards import ShardSet
from ctxsim.query.store.writing import writing


def remove_model(layout: Layout, name: str) -> None:
    with writing(layout) as manifest:
        with open_results(layout.database)[0] as connection:
            added = connection.sql("SELECT model, id FROM measures WHERE made_from IS NULL").fetchall()
        if name not in (known := {*manifest.models, *(model for model, _ in added)}):
            raise unknown("model", name, known)
        if own := [number for model, number in added if model == name]:
            with changing(layout.database) as connection:
                delete_measures(connection, own)
        removed = manifest.models.pop(name, None)
        publish(Contents(layout, manifest))
        layout.write_manifest(manifest)
        # Two names for the same weights share a folder.
        in_use = {model.id for model in manifest.models.values()}
        for model_id in {removed.id, *removed.earlier_ids} - in_use if removed else ():
            delete(layout.model_folder(model_id))


def remove_dataset(layout: Layout, name: str) -> None:
    with writing(layout) as manifest:
        contents, spare = Contents(layout, manifest), set()
        others = list(manifest.datasets.keys() - {manifest.dataset(name)})
        with suppress(StorageError):  # A damaged data set can be removed too, though its vectors then stay.
            spare = _shards(contents, [name]) - _shards(contents, others)
        del manifest.datasets[name]
        for model in manifest.models.values():
            model.datasets.pop(name, None)
        for system in manifest.systems.values():
            system.dev = [dev for dev in system.dev if dev != name]
        publish(contents)
        layout.write_manifest(manifest)
        for shard in spare:
            delete(shard)


def _shards(contents: Contents, names: list[str]) -> set[Path]:
    """Every shard that holds a vector of these data sets."""
    found: set[Path] = set()
    for model in contents.manifest.models.values():
        occurrences, glosses = ShardSet(contents.layout.occurrences(model)), ShardSet(contents.layout.glosses(model))
        for dataset in map(contents.dataset, names):
            found |= occurrences.holding(dataset.targets())
            for targets in dataset.lexicon.gloss_targets(model.left_to_right) if dataset.lexicon else ():
                found |= glosses.holding(targets)
    return found
