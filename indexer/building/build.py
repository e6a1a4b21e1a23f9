"""Running a build's plan.

Until a model has loaded, every change is in memory. If no model that was asked for gets built, the index is put back
as it was, and only the vectors made on the way are kept.
"""

import logging
from collections.abc import Callable, Collection
from contextlib import closing, suppress

from msgspec.structs import replace

from ctxsim.indexer.building import homographs
from ctxsim.indexer.building.inputs import Input, stored_input
from ctxsim.indexer.building.look_up import store_dataset
from ctxsim.indexer.building.model import ModelBuild
from ctxsim.indexer.building.options import BuildOptions
from ctxsim.indexer.building.plan import plan_build
from ctxsim.indexer.building.steps import BuildPlan, EncodeModel, Outline, Role, StoreDataset, Survey, as_built
from ctxsim.indexer.building.topics import encode_topics
from ctxsim.indexer.encoders.models import FOLDER_PREFIX, folder_revision
from ctxsim.query.errors import CtxsimError, InputError, ModelError, StorageError, some_of
from ctxsim.query.records.datasets import PairKinds
from ctxsim.query.results.publishing import publish
from ctxsim.query.results.snapshots import archived_systems
from ctxsim.query.senses.tag_tables import tagging_model
from ctxsim.query.similarity.measures import Measure, added_measures
from ctxsim.query.similarity.systems.recipes import System
from ctxsim.query.similarity.systems.registry import with_systems
from ctxsim.query.similarity.systems.tables import sync_systems
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection, DatabaseBusy, open_results
from ctxsim.query.store.integrity import discard_damage, missing_part
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest import Manifest, SystemEntry
from ctxsim.query.store.migrations.format_3_embeddings import unpack_before_building
from ctxsim.query.store.writing import writing

log = logging.getLogger(__name__)

# Gives the data sets that a build brings, by name, from the index as it stands.
InputReader = Callable[[Contents], dict[str, Input]]


def run_build(layout: Layout, read_inputs: InputReader, options: BuildOptions) -> None:
    first_inputs = None
    # A bad file should not leave a new folder behind.
    if not layout.holds_an_index() and not (first_inputs := read_inputs(Contents(layout, Manifest()))):
        raise InputError(f"There is no index at {layout.root} yet. Give a file to build one from.")
    with writing(layout, create=True) as start:
        inputs = first_inputs or read_inputs(start)
        manifest, systems = with_systems(start.manifest, options.systems, options.allow_missing)
        # A build that brings files costs what they do. One that brings none is how an index is mended.
        has_mended = discard_damage(layout, thorough=not inputs)
        added = _added_measures(layout)
        plan = plan_build(manifest, options, _survey(start, inputs, systems, added, has_mended))
        if plan.takes_best:
            manifest = replace(manifest, systems={"best": SystemEntry()} | manifest.systems)
        contents = start.with_manifest(manifest)
        for step in plan.datasets:
            # Only the contents hold a corpus from here on, so that its memory is freed once it is settled.
            given = inputs.pop(step.name, None) or stored_input(contents, step.name, options)
            contents = store_dataset(contents, step, given, options.wordnet)
            del given
        if not options.replace:
            _refuse_to_lose_measures(contents, start.manifest, added)
            _refuse_to_lose_archived_runs(contents, start.manifest)
        unpack_before_building(start)
        _ModelLoop(start, contents, options, systems).run(plan)


def _added_measures(layout: Layout) -> list[Measure]:
    with suppress(StorageError), open_results(layout.database)[0] as connection:
        return list(added_measures(connection))
    return []


def _survey(
    contents: Contents, inputs: dict[str, Input], systems: list[System], added: list[Measure], has_mended: bool
) -> Survey:
    manifest = contents.manifest
    revisions = [(name, model.revision) for name, model in manifest.models.items()]
    revisions += [(name, state.revision) for states in manifest.topics.values() for name, state in states.items()]
    folders = [(name, revision) for name, revision in revisions if revision.startswith(FOLDER_PREFIX)]
    return Survey(
        brought={
            name: Outline(given.dataset.lang, given.dataset.pair_kinds(), given.reading.search)
            for name, given in inputs.items()
        },
        stored_kinds=_stored_kinds(contents, inputs or manifest.datasets),
        systems=systems,
        damaged_datasets=[name for name in manifest.datasets if not contents.has_records(name)],
        reweighted_models=[name for name, revision in folders if folder_revision(name) not in (None, revision)],
        added_measures={(measure.model, measure.method) for measure in added},
        has_mended=has_mended,
    )


def _stored_kinds(contents: Contents, names: Collection[str]) -> dict[str, PairKinds]:
    paired = [name for name in contents.manifest.paired_datasets() if name in names and contents.has_records(name)]
    return {name: contents.dataset(name).pair_kinds() for name in paired}


def _refuse_to_lose_archived_runs(contents: Contents, before: Manifest) -> None:
    for name in before.paired_datasets():
        if not contents.has_same_pairs(name, before) and (lost := archived_systems(contents.layout, name)):
            raise InputError(
                f"The pairs of {name} have changed, so an earlier release's results would be lost: "
                f"{some_of(lost, 5)}. Keep both data sets with --name, or pass --replace."
            )


def _refuse_to_lose_measures(contents: Contents, before: Manifest, added: list[Measure]) -> None:
    for name in dict.fromkeys(measure.dataset for measure in added):
        if name in before.datasets and not contents.has_same_pairs(name, before):
            lost = [f"{measure.model}'s {measure.method}" for measure in added if measure.dataset == name]
            raise InputError(
                f"The pairs of {name} have changed, so your measures of them would be lost: "
                f"{some_of(list(dict.fromkeys(lost)), 5)}. Keep both data sets with --name, or pass --replace."
            )


class _ModelLoop:
    """The loop over the models. `contents` has the new data sets, and each model from when it is finished."""

    def __init__(self, start: Contents, contents: Contents, options: BuildOptions, systems: list[System]) -> None:
        self.start, self.contents, self.options, self.systems = start, contents, options, systems
        self.had_database = start.layout.database.exists()
        self.has_written = False
        self.datasets: list[str] = []
        self.built: list[EncodeModel] = []
        self.failures: list[CtxsimError] = []

    def run(self, plan: BuildPlan) -> None:
        self.datasets = [step.name for step in plan.datasets]
        for step in plan.models:
            if step.role is Role.UPKEEP and self.failures and not self.built:
                break
            try:
                self._build(step)
            except (ModelError, InputError) as error:
                self._withdraw_incomplete(step.name)
                self._fail(step.role, error)
        for topics in plan.topics if self.built else ():
            try:
                self._change(encode_topics(self.contents, topics, self.options))
            except (ModelError, InputError) as error:
                self._fail(topics.role, error)
        try:
            for dataset in plan.datasets if self.built else ():
                self._settle(dataset)
        except (InputError, ModelError):
            self._put_back()
            raise
        if self.failures and not self.built:
            self._put_back()
        else:
            self._publish()
        if self.failures:
            kind = InputError if all(isinstance(error, InputError) for error in self.failures) else ModelError
            others = ["The other models are built, and can be used."] if self.built else []
            raise kind("\n".join([*dict.fromkeys(map(str, self.failures)), *others]))

    def _fail(self, role: Role, error: CtxsimError) -> None:
        if role is Role.UPKEEP or (role is Role.OPTIONAL and isinstance(error, ModelError)):
            log.warning("%s", error)
        else:
            self.failures.append(error)

    def _change(self, manifest: Manifest) -> None:
        self.contents = self.contents.with_manifest(manifest)

    def _build(self, step: EncodeModel, is_repeat: bool = False) -> None:
        with closing(ModelBuild(self.contents, step, self.options, is_repeat)) as model_build:
            model_build.prepare()
            self.contents = model_build.contents
            self._change(self.contents.manifest.with_vector_folder(step.name, model_build.model))
            if model_build.has_work:
                self._record_start(step, model_build)
            self._change(self.contents.manifest.with_model(step.name, model_build.run()))
        self.built.append(step)
        if model_build.has_work:
            self.contents.save()

    def _settle(self, step: StoreDataset) -> None:
        """A corpus loses the uses that are likelier to be another word's.

        Where frequencies had to decide that, it is also kept as it was found, for a tagger to start from.
        """
        name, entry = step.name, self.contents.manifest.datasets[step.name]
        if not (search := entry.reading.search):
            return
        ready, tagger = self.contents.manifest.ready_models(name), tagging_model(self.contents.manifest, name)
        reading = replace(entry.reading, unsettled=None if tagger else entry.records)
        if tagger and entry.reading.unsettled:
            as_found = self.contents.with_entry(name, replace(entry, records=entry.reading.unsettled)).dataset(name)
            self._store_again(step, Input(as_found, entry.source, reading), [tagger])
        if not homographs.has_doubts(dataset := self.contents.dataset(name)):
            return
        from ctxsim.indexer.wordnet.lexicon import NoWordNet, WordNet

        try:
            judge = self.contents.vectors(name, tagger) if tagger else WordNet("en", self.options.wordnet)
        except NoWordNet:  # An earlier release found these uses, and queries warn of them.
            return
        self._store_again(step, Input(homographs.settled(name, dataset, judge, search), entry.source, reading), ready)

    def _store_again(self, step: StoreDataset, given: Input, models: list[str]) -> None:
        self.contents = store_dataset(self.contents, step, given, self.options.wordnet)
        for model in {model.name: model for model in self.built if model.name in models}.values():
            request = as_built(model.request, self.contents.manifest.models[model.name])
            datasets = {name: needs._replace(is_finished=name != step.name) for name, needs in model.datasets.items()}
            self._build(EncodeModel(request, datasets, model.role), is_repeat=True)

    def _record_start(self, step: EncodeModel, model_build: ModelBuild) -> None:
        """Save what is under way, so that a killed build resumes. A model is replaced only by a finished one."""
        begun = self.contents
        if not model_build.replaces_known:
            begun = begun.with_manifest(begun.manifest.with_model(step.name, model_build.begun()))
        self.has_written = True
        begun.save()
        datasets = begun.manifest.datasets
        changes_datasets = any(datasets[name].id != entry.id for name, entry in self.start.manifest.datasets.items())
        if not begun.layout.database.exists() or (self.built and not changes_datasets):
            with suppress(CtxsimError):  # Early results can be done without. The last publication reports any fault.
                publish(begun, is_final=False)

    def _withdraw_incomplete(self, name: str) -> None:
        """After a failure, a model no longer claims the data sets for which it has lost vectors."""
        manifest = self.contents.manifest
        if model := manifest.models.get(name):
            lost = {
                dataset: replace(state, dataset_id=None)
                for dataset, state in model.datasets.items()
                if name in manifest.ready_models(dataset) and missing_part(self.contents, dataset, name)
            }
            self._change(manifest.with_model(name, model.with_build_states(lost)))

    def _put_back(self) -> None:
        if self.has_written:
            manifest = replace(self.start.manifest, vector_folders=self.contents.manifest.vector_folders)
            self.start.with_manifest(manifest).save()
            if not self.had_database:
                with suppress(StorageError):
                    publish(self.start.with_manifest(manifest))

    def _publish(self) -> None:
        if self.failures:
            self._put_back_unbuilt_datasets()

        def score_anew(connection: Connection) -> None:
            asked = [system.name for system in self.systems]
            refusals = sync_systems(connection, self.contents, anew=asked) if asked else {}
            for (dataset, system), reason in refusals.items() if not self.failures else ():
                if system in asked and dataset in self.datasets:
                    log.warning("%s", reason)

        try:
            publish(self.contents, score_anew)
        except DatabaseBusy as error:
            self.contents.save()
            raise DatabaseBusy(f"{error} The vectors are stored, so nothing is encoded twice.") from error

    def _put_back_unbuilt_datasets(self) -> None:
        for name in self.contents.manifest.datasets.keys() - {name for step in self.built for name in step.datasets}:
            if name not in self.start.manifest.datasets:
                self._change(self.contents.manifest.without_dataset(name))
            elif self.start.has_records(name):
                self.contents = self.contents.with_entry(name, self.start.manifest.datasets[name])
