"""The step that builds one model. The model is loaded only if some vector is missing."""

import logging
from collections import defaultdict
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from ctxsim.indexer.building.encoding import Encoding, characters, load_model, warn_of_full_disk
from ctxsim.indexer.building.look_up import with_candidates, with_extended_candidates
from ctxsim.indexer.building.options import BuildOptions
from ctxsim.indexer.building.spaces import choose_spaces, needs_signature
from ctxsim.indexer.building.steps import EncodeModel, as_built
from ctxsim.indexer.encoders import handling
from ctxsim.indexer.encoders.jobs import ModelFacts, ModelRequest, bytes_per_target
from ctxsim.indexer.encoders.models import usual_marks
from ctxsim.indexer.encoders.reference import reference_targets, reference_vectors
from ctxsim.indexer.encoders.runners import Runner
from ctxsim.indexer.spaces.library import shipped_spaces
from ctxsim.query.errors import bad_rows, row_location, some_of
from ctxsim.query.records.targets import Target, Targets
from ctxsim.query.store import use_index
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.files import digest
from ctxsim.query.store.manifest import EMBEDDINGS, LAYERS, BuildState, ModelEntry
from ctxsim.query.store.shards import ShardSet
from ctxsim.query.store.vectors import StoredVectors, save_space, save_statistics, sense_index_name
from ctxsim.query.vectors.sources import fit_statistics, gloss_projection, projection_of
from ctxsim.query.vectors.space import SenseSpace
from ctxsim.query.wordnet.senses import gloss_template

log = logging.getLogger(__name__)


class ModelBuild:
    """`prepare` finds what is missing, and writes nothing. `run` writes vectors, and never the manifest.

    A step that `is_repeat` gives no messages again.
    """

    def __init__(self, contents: Contents, step: EncodeModel, options: BuildOptions, is_repeat: bool) -> None:
        self._is_repeat = is_repeat
        self.contents, self._layout, self._step, self._options = contents, contents.layout, step, options
        self._runner: Runner | None = None
        self._runs_int8 = False

    def prepare(self) -> None:
        """`contents` gains the senses that the model's sense space needs."""
        step, known = self._step, self.contents.manifest.models.get(self._step.name)
        if (
            not (known and step.request.revision and step.request.layers)
            or needs_signature(step, known)
            or handling.has_other_pooling(step.name, known)
        ):
            self._load()
        self.model = _model_entry(step.request, known, self._runner.facts if self._runner else None)
        self.replaces_known = known is not None and known.id != self.model.id
        self._spaces = choose_spaces(self.contents, step, self.model)
        if self._spaces.usual:
            self.model = replace(self.model, space=self._spaces.usual.name)
        is_as_before = known and not self.replaces_known and known.space == self.model.space
        self._names = [name for name, needs in step.datasets.items() if not (is_as_before and needs.is_finished)]
        self._planned = self._planned_model()
        self._missing_statistics = {
            name: reference_targets(lang)
            for lang, name in self._planned.statistics.items()
            if not self._layout.statistics(self.model, name).exists()
        }
        self._missing_vectors = {
            folder: targets for folder, targets in self._find_missing_vectors().items() if len(targets)
        }
        if self.has_work:
            only_int8 = not self._missing_statistics and self._missing_vectors.keys() <= self._int8_folders()
            if not handling.is_alike(handling.of_stored(self.model), self._load(only_int8).facts.handling):
                self._load()  # The stored vectors were made another way. Its facts now start a new entry.
                self.prepare()

    def _load(self, in_int8: bool = False) -> Runner:
        """In the precision that was asked for, or in a corpus's own. Only one is held at a time."""
        if not self._runner or in_int8 != self._runs_int8:
            self.close()
            request = self._step.request
            if in_int8:
                request = as_built(request, replace(self.model, precision="int8"))
            self._runner, self._runs_int8 = load_model(request, self._options.ray), in_int8
        return self._runner

    def close(self) -> None:
        runner, self._runner = self._runner, None
        if runner:
            runner.close()

    @property
    def has_work(self) -> bool:
        return bool(self._missing_vectors or self._missing_statistics)

    def begun(self) -> ModelEntry:
        """The model's entry while it is being built, from which a killed build is resumed."""
        datasets = dict(self.model.datasets)
        for name in self._names:
            planned, needs = self._planned.datasets[name], self._step.datasets[name]
            begun = datasets.get(name, BuildState(has_glosses=needs.senses and not needs.only_tagged))
            begun = replace(begun, wants_space=needs.space)
            if not begun.dataset_id:
                begun = replace(begun, keep=planned.keep, space=planned.space, has_candidates=planned.has_candidates)
                begun = replace(begun, pools_glosses=planned.pools_glosses, in_int8=planned.in_int8)
            datasets[name] = begun
        return replace(self.model, datasets=datasets, statistics=self._planned.statistics)

    def run(self) -> ModelEntry:
        model, name = self._planned, self._step.name
        self._save_spaces()
        if self._runner and self.has_work:
            facts = self._runner.facts
            model = replace(model, device=facts.device, libraries=facts.libraries, signature=facts.signature)
            only_int8 = self._runs_int8
            self._refuse_failed_rows(self._encode(facts.device))
            if not only_int8:  # Not before, since workers on other GPUs may join meanwhile.
                model = replace(model, computed_in=sorted({*model.computed_in, *facts.computed_in}))
            self.close()  # Making the search indexes needs its memory.
        elif not self._is_repeat:
            log.info("%s: nothing new to encode.", name)
        if not self._is_repeat:
            self._warn_of_options()
        return model.with_build_states({dataset: self._finish(dataset) for dataset in self._names})

    def _save_spaces(self) -> None:
        for space in self._spaces.of_datasets.values():
            if not (folder := self._layout.spaces / space.name).exists():
                save_space(folder, space)

    def _planned_model(self) -> ModelEntry:
        """As it will be once everything is encoded."""
        states = {name: self._planned_state(name) for name in self._names}
        languages = sorted({self.contents.manifest.datasets[name].lang for name in self._names})
        statistics = self.model.statistics | {lang: self._statistics_name(lang) for lang in languages}
        return replace(self.model, statistics=statistics).with_build_states(states)

    def _planned_state(self, name: str) -> BuildState:
        """It lacks the counts that only encoding can tell."""
        needs, before = self._step.datasets[name], self.model.datasets.get(name, BuildState())
        space = self._spaces.of_datasets.get(name)
        has_candidates, inventory = False, None
        if space and needs.senses:
            has_candidates, inventory = self._look_up_candidates(name, before, space.name)
        entry = self.contents.manifest.datasets[name]
        # Without candidates the data set cannot be tagged, so it gets the papers' gloss contexts after all.
        wants_glosses = needs.senses and not (needs.only_tagged and has_candidates)
        first_senses = self.contents.first_senses(name) if wants_glosses else None
        in_int8 = needs.allows_int8 and (before.in_int8 or self._suits_int8(space))
        current = before if (before.dataset_id, before.in_int8) == (entry.id, in_int8) else BuildState()
        is_large = not entry.items and len(self.contents.dataset(name).uses) >= use_index.LEAST_USES
        has_layers = needs.keep == LAYERS
        has_gloss_layers = bool(before.dataset_id) and before.has_candidates and not before.pools_glosses
        return BuildState(
            dataset_id=entry.id,
            has_glosses=first_senses is not None,
            gloss_template=gloss_template(first_senses.copula, self.model.left_to_right) if first_senses else None,
            sense_index=(current.sense_index or sense_index_name(first_senses))
            if first_senses and has_layers
            else None,
            use_index=(current.use_index or entry.records + "-int8" * in_int8) if is_large and has_layers else None,
            keep=needs.keep,
            wants_space=needs.space,
            space=space.name if space else None,
            has_candidates=has_candidates,
            inventory=inventory,
            pools_glosses=has_candidates and not has_layers and not has_gloss_layers,
            in_int8=in_int8,
        )

    def _suits_int8(self, space: SenseSpace | None) -> bool:
        """Its effect on senses and rankings has been measured for the models whose spaces come with ctxsim."""
        is_measured = space in shipped_spaces() and self.model.precision != "int8"
        return is_measured and self._load().facts.has_int8

    def _int8_folders(self) -> set[Path]:
        """Layers of glosses are shared with pairs, and so stay in the model's own precision."""
        corpora = [vectors for vectors in map(self._vectors, self._names) if vectors.in_int8]
        return {one.use_shards for one in corpora} | {one.candidate_shards for one in corpora if one.pools_glosses}

    def _look_up_candidates(self, name: str, before: BuildState, space: str) -> tuple[bool, str | None]:
        """Whether the data set now has them, and their inventory, unless that is the data set's."""
        wordnet = self._options.wordnet
        if self.contents.manifest.datasets[name].lang == "en":
            self.contents = with_candidates(self.contents, name, wordnet)
            return self.contents.candidates(name) is not None, None
        # Before format 4 a data set could be tagged from its own inventory, and those tags stay while its space does.
        if before.has_candidates and not before.inventory and before.space == space and self.contents.candidates(name):
            return True, None
        self.contents, inventory = with_extended_candidates(self.contents, name, before.inventory, wordnet)
        return inventory is not None, inventory

    def _statistics_name(self, lang: str) -> str:
        """An index keeps the statistics that it has. New ones are named by a digest of their reference text."""
        name = self.model.statistics.get(lang)
        if name and self._layout.statistics(self.model, name).exists():
            return name
        return digest("statistics", [(target.text, target.span) for target in reference_targets(lang)])

    def _vectors(self, dataset: str) -> StoredVectors:
        planned = self.contents.manifest.with_model(self._step.name, self._planned)
        vectors = self.contents.with_manifest(planned).vectors(dataset, self._step.name)
        if space := self._spaces.of_datasets.get(dataset):
            vectors.space = space  # A new one is not in the index yet.
        return vectors

    def _find_missing_vectors(self) -> dict[Path, Targets]:
        """By the folder that they go into."""
        wanted, glosses = defaultdict[Path, list[Targets]](list), self._layout.gloss_shards(self.model.id)
        for vectors in map(self._vectors, self._names):
            wanted[vectors.use_shards].append(vectors.dataset.targets())
            for senses, folder in ((vectors.first_senses, glosses), (vectors.candidates, vectors.candidate_shards)):
                if senses:
                    wanted[folder] += map(Targets.of, senses.gloss_targets(self.model.left_to_right))
        return {folder: ShardSet(folder).lacking(Targets.joined(parts)) for folder, parts in wanted.items()}

    def _encode(self, device: str) -> dict[Target, str]:
        """Returns why each target that has no vector has none."""
        name, missing = self._step.name, self._missing_vectors
        total = sum(map(characters, [*missing.values(), *self._missing_statistics.values()]))
        encoding = Encoding(name, self._options, total)
        self._options.report(name, 0, total)
        # First, for an embedding is made of standardised layers.
        for statistics, targets in self._missing_statistics.items():
            reference = reference_vectors(encoded.shard for encoded in encoding.encode(self._load(), targets))
            save_statistics(self._layout.statistics(self.model, statistics), fit_statistics(reference))
        embedded = [vectors for vectors in map(self._vectors, self._names) if vectors.embedding_shards]
        projections = {vectors.use_shards: projection_of(vectors) for vectors in embedded}
        projections |= {one.candidate_shards: gloss_projection(one) for one in embedded if one.pools_glosses}
        # Gloss vectors are in FAISS indexes too, and embeddings for a while both as encoded and in order.
        needed = sum(
            len(targets)
            * bytes_per_target(self.model.width, self.model.layers, projections.get(folder))
            * (1 if folder.name.startswith("occurrences") else 2)
            for folder, targets in missing.items()
        )
        warn_of_full_disk(self._layout.root, name, needed)
        in_int8 = self._int8_folders()
        for folder in sorted(missing, key=in_int8.__contains__):
            encoding.store(self._load(folder in in_int8), folder, missing[folder], projections.get(folder))
        self._options.report(name, total, total)
        log.info("%s: encoded %d new vectors on %s%s.", name, encoding.stored, device, ", in int8" * self._runs_int8)
        return encoding.failures

    def _refuse_failed_rows(self, failures: dict[Target, str]) -> None:
        problems = []
        for name in self._names if failures else ():
            dataset, source = self.contents.dataset(name), self.contents.manifest.datasets[name].source
            problems += [
                f"{row_location(source, use.line)}: under {self._step.name}, {failures[target]}"
                for use, target in zip(dataset.uses, dataset.targets(), strict=True)
                if target in failures
            ]
        if problems:
            raise bad_rows(list(dict.fromkeys(problems)))

    def _warn_of_options(self) -> None:
        name = self._step.name
        if self.replaces_known:
            changes = "weights, precision, layers, marks or prefix than before, or is read in another way"
            log.warning("%s has other %s. Its scores are replaced.", name, changes)
        if not self.model.marks and (marks := usual_marks(name)):
            message = "%s is built without marks, so its vectors are not its authors'. Name it with --marks '%s'."
            log.warning(message, name, marks)
        for dataset in self._names if self._options.keep == EMBEDDINGS else ():
            if self._step.datasets[dataset].keep != EMBEDDINGS and not self._step.datasets[dataset].is_finished:
                message = "%s keeps the layers that it has under %s. To free their space, remove it and build it again."
                log.warning(message, dataset, name)

    def _finish(self, name: str) -> BuildState:
        """Make a data set's search indexes, and count its poor vectors."""
        vectors = self._vectors(name)
        if vectors.first_senses:
            vectors.ensure_sense_index()
        vectors.ensure_use_index()
        dataset, flags = vectors.dataset, vectors.shard_rows(slice(None))
        state = replace(
            self._planned.datasets[name],
            cut_texts=len(np.unique(dataset.uses.rows["text"][flags["cut"]])),
            unknown_targets=int(flags["unknown"][dataset.sides().ravel() if dataset.items else slice(None)].sum()),
        )
        if state == self.model.datasets.get(name) or self._is_repeat:
            return state
        if state.cut_texts:
            message = "%s: %d texts are longer than %s allows, and were cut to a window around their targets."
            log.warning(message, name, state.cut_texts, self._step.name)
        if lines := np.unique(dataset.uses.rows["line"][flags["unknown"]]).tolist():
            message = "%s: %s reads some targets as unknown tokens only, so their vectors say little. See line %s."
            log.warning(message, self.contents.manifest.datasets[name].source, self._step.name, some_of(lines, 10))
        return state


def _model_entry(request: ModelRequest, known: ModelEntry | None, facts: ModelFacts | None) -> ModelEntry:
    """`facts` are None for a model that was not loaded. Other vectors than before start a new entry."""
    if facts:
        model = msgspec.convert(facts, ModelEntry, from_attributes=True)
        if known and handling.is_alike(handling.of_stored(known), facts.handling):
            model = replace(model, handling=known.handling)
    else:
        assert known and request.layers
        model = replace(known, precision=request.precision, layers=list(request.layers))
        model = replace(model, marks=request.marks, prefix=request.prefix)
    if known and known.id == model.id:
        if facts:
            handling.require_alike(request.name, handling.of_stored(known), facts.handling)
        return replace(known, signature=known.signature or model.signature)
    return replace(model, datasets={}, statistics={}, computed_in=[])
