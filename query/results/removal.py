"""`ctxsim index remove`.

The manifest lists the files to delete before any is deleted, so the next writer finishes a removal that was killed.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from ctxsim.query.errors import StorageError, WorkAtStake, some_of, unknown
from ctxsim.query.records.labels import Labels
from ctxsim.query.records.targets import Targets
from ctxsim.query.results.publishing import publish
from ctxsim.query.results.snapshots import archived_systems, open_snapshot
from ctxsim.query.senses.cluster_tables import words_folders
from ctxsim.query.similarity.measures import Measure, added_measures, drop_measures
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection, DamagedDatabase, open_results
from ctxsim.query.store.files import delete, sealed_children
from ctxsim.query.store.label_files import newest_labels, read_file
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest import Manifest
from ctxsim.query.store.shards import ShardSet
from ctxsim.query.store.writing import REFUSED_WRITE, database_lock, delete_discarded, is_denied, writing
from ctxsim.query.wordnet.senses import SenseList


def remove_model(layout: Layout, name: str, delete_measures: bool = False) -> None:
    """A name that only the user's measures have means those. A built model's name may not, so it is asked about."""
    with writing(layout) as contents:
        manifest = contents.manifest
        published, added = _published(layout)
        models_of_added = {measure.model for measure in added}
        if name not in (known := {*manifest.models, *manifest.vector_folders, *published.models, *models_of_added}):
            raise unknown("model", name, known)
        if name in manifest.models and not delete_measures:
            _refuse_to_lose(name, [measure for measure in added if measure.model == name])
        left = manifest.without_model(name)
        # Two names for the same weights share a folder.
        spare = set(manifest.vector_folders.get(name, ())) - {model.id for model in left.models.values()}
        spare -= {state.id for states in left.topics.values() for state in states.values()}
        _remove(contents.with_manifest(left), map(layout.model, spare), name)


def remove_dataset(layout: Layout, name: str, delete_labels: bool, delete_measures: bool = False) -> None:
    with writing(layout) as contents, database_lock(layout):  # So that no label is given after they are counted.
        published, added = _published(layout)
        if name not in published.datasets:
            contents.manifest.dataset(name)
        measures = [] if delete_measures else [measure for measure in added if measure.dataset == name]
        systems = [] if delete_measures else archived_systems(layout, name)
        _refuse_to_lose(name, measures, systems, 0 if delete_labels else _count_labels(layout, name))
        left = contents.with_manifest(contents.manifest.without_dataset(name).without_spare_inventories())
        own = [layout.labels(name), *chain.from_iterable(map(sealed_children, layout.all_topic_folders(name)))]
        _remove(left, [*_spare_shards(left), *contents.derived_folders() - left.derived_folders(), *own])


def _refuse_to_lose(name: str, measures: list[Measure], systems: Sequence[str] = (), labels: int = 0) -> None:
    problems = []
    if labels:
        problems.append(
            f"{name} has {labels:,} labels of yours, which would be deleted with it. "
            f"`ctxsim label --dataset {name} --export` saves them; --yes, or delete_labels=True, deletes them."
        )
    if names := list(dict.fromkeys(f"{measure.model}'s {measure.method}" for measure in measures)):
        problems.append(
            f"{name} has measures that ctxsim cannot compute again, which would be deleted with it: "
            f"{some_of(names, 5)}. The view `predictions` has them; --yes, or delete_measures=True, deletes them."
        )
    if systems:
        problems.append(
            f"{name} has an earlier release's results, which would be deleted with it: {some_of(systems, 5)}. "
            "`ctxsim export --system` saves them; --yes, or delete_measures=True, deletes them."
        )
    if problems:
        raise WorkAtStake("\n".join(problems))


def _count_labels(layout: Layout, dataset: str) -> int:
    with suppress(StorageError), open_snapshot(layout, warn=False) as snapshot:
        return len(newest_labels(snapshot.connection, layout, dataset).given)
    return len((read_file(layout.labels(dataset)) or Labels()).given)


def _published(layout: Layout) -> tuple[Manifest, list[Measure]]:
    """What the database has, which after a killed removal is more than the manifest does."""
    try:
        connection, manifest = open_results(layout.database)
    except DamagedDatabase:
        if layout.database.exists():
            raise
        return Manifest(), []
    with connection:
        return manifest, list(added_measures(connection))


def _spare_shards(contents: Contents) -> Iterator[Path]:
    """Those that hold no vector of any data set. What is damaged cannot be judged, and stays."""
    layout, manifest = contents.layout, contents.manifest
    needed = {*contents.embedding_folders(), *(folder.parent for folder in words_folders(contents))}
    for folder in set(layout.all_embedding_folders()) - needed:
        yield from sealed_children(folder)
    try:
        uses = {dataset: contents.dataset(dataset).targets() for dataset in manifest.datasets}
        sense_lists: list[SenseList | None] = []
        for dataset in manifest.datasets:
            sense_lists.append(contents.first_senses(dataset))
            sense_lists += [contents.candidates(dataset, inventory) for inventory in manifest.inventories_of(dataset)]
    except StorageError:
        return
    corpora = [dataset for dataset, entry in manifest.datasets.items() if entry.reading.search]
    for name, model in manifest.models.items():
        with suppress(StorageError):
            glosses = [
                Targets.of(targets)
                for senses in filter(None, sense_lists)
                for targets in senses.gloss_targets(model.left_to_right)
            ]
            for model_id in manifest.vector_folders[name]:
                wanted = dict.fromkeys(layout.all_gloss_folders(model_id), glosses)
                wanted[layout.use_shards(model_id)] = list(uses.values())
                wanted[layout.use_shards(model_id, in_int8=True)] = [uses[dataset] for dataset in corpora]
                for folder, parts in wanted.items():
                    shards = ShardSet(folder)
                    yield from set(shards.shards).difference(*map(shards.holding, parts))


def _remove(left: Contents, spare: Iterable[Path], model: str | None = None) -> None:
    paths = set(spare)
    discarded = sorted(path.relative_to(left.layout.root).as_posix() for path in paths)
    left = left.with_manifest(replace(left.manifest, discarded=discarded))
    try:
        _withdraw(left, model, has_room=True)
    except REFUSED_WRITE as error:
        if is_denied(error):
            raise
        # The disk is full, which is often why something is removed. So make room first, and copy nothing.
        for path in paths:
            delete(path)
        _withdraw(left, model, has_room=not left.layout.database.exists())
    delete_discarded(left)


def _withdraw(left: Contents, model: str | None, has_room: bool) -> None:
    def forget_added_measures(connection: Connection) -> None:
        added = added_measures(connection)
        drop_measures(connection, [number for measure, number in added.items() if measure.model == model])
        left.save()

    publish(left, forget_added_measures, has_room=has_room)
