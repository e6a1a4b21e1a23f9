"""The step that encodes under one model. The model is loaded only if some vector is missing."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from ctxsim.indexer.building.look_up import with_candidates
from ctxsim.indexer.building.options import BuildOptions
from ctxsim.indexer.building.plan import EncodeModel, Role, datasets_in_space, model_entry
from ctxsim.indexer.building.spaces import needs_signature, space_for_build
from ctxsim.indexer.models.framing import usual_marks, warn_of_first_words
from ctxsim.indexer.models.jobs import Encoded, ModelRequest, split_into_jobs
from ctxsim.indexer.models.revisions import FOLDER_PREFIX
from ctxsim.indexer.reference import reference_targets
from ctxsim.indexer.runners import Job, Runner, start_runner
from ctxsim.query.api.errors import ModelError, bad_rows, row_location, some_of
from ctxsim.query.lexicon.inventory import Glossary
from ctxsim.query.lexicon.senses import SenseList, gloss_template
from ctxsim.query.records.datasets import Target
from ctxsim.query.scoring.sources import fit_statistics
from ctxsim.query.store import use_index
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.files import digest
from ctxsim.query.store.manifest import Coverage, ModelEntry
from ctxsim.query.store.shards import ShardSet, write_shard
from ctxsim.query.store.vectors import StoredVectors, save_space, save_statistics, sense_index_name

log = logging.getLogger(__name__)


class ModelBuild:
    """`prepare` loads the model, if it is needed, and writes nothing. `run` writes vectors, and never the manifest."""

    def __init__(self, contents: Contents, step: EncodeModel, options: BuildOptions) -> None:
        self.contents, self._layout, self._step, self._options = contents, contents.layout, step, options
        self._runner: Runner | None = None

    def prepare(self, held: ExitStack) -> None:
        """The model stays loaded until `held` is closed. `contents` gains the senses that its sense space needs."""
        contents, step, options = self.contents, self._step, self._options
        known = contents.manifest.models.get(step.name)
        if not (known and step.revision and step.layers) or needs_signature(step, known):
            self._runner = held.enter_context(closing(self._start()))
        self.model = model_entry(step, known, self._runner.facts if self._runner else None)
        self.replaces_known = known is not None and known.id != self.model.id
        self._space = space_for_build(contents, step, self.model)
        if self._space:
            self.model = replace(self.model, space=self._space.name)
        self._in_space = datasets_in_space(step, self.model, self._space)
        for name in sorted(filter(step.glosses.__getitem__, self._in_space)):
            self.contents = with_candidates(self.contents, name, options.wordnet)
        self._missing_vectors = self._find_missing_vectors()
        self._statistics = {lang: self._statistics_name(lang) for lang in self._languages()}
        self._missing_statistics = {
            name: reference_targets(lang)
            for lang, name in self._statistics.items()
            if not self._layout.statistics(self.model, name).exists()
        }
        if self.has_work and not self._runner:
            self._runner = held.enter_context(closing(self._start()))

    @property
    def has_work(self) -> bool:
        return bool(self._missing_vectors or self._missing_statistics)

    def begun(self) -> ModelEntry:
        """The model's entry while it is being built, from which a killed build is resumed."""
        new = {name: Coverage(has_glosses=wanted) for name, wanted in self._step.glosses.items()}
        begun = (new | self.model.datasets).items()
        wanting = {name: replace(one, wants_space=True) for name, one in begun if name in self._step.spaces}
        return replace(self.model, datasets=dict(begun) | wanting)

    def run(self) -> ModelEntry:
        model = replace(self.model, statistics=self.model.statistics | self._statistics)
        if self._space and not (folder := self._layout.spaces / self._space.name).exists():
            save_space(folder, self._space)
        if self._runner and self.has_work:
            facts = self._runner.facts
            model = replace(model, device=facts.device, libraries=facts.libraries, signature=facts.signature)
            model = replace(model, computed_in=sorted({*model.computed_in, *facts.computed_in}))
            if failures := self._encode(self._runner):
                self._refuse_failed_rows(failures)
            uses = (use for name in self._step.glosses for use in self.contents.dataset(name).uses)
            warn_of_first_words(self._step.name, facts, uses)
        else:
            log.info("%s: nothing new to encode.", self._step.name)
        if self.replaces_known:
            message = "%s has other weights, precision, layers, marks or prefix than before. Its scores are replaced."
            log.warning(message, self._step.name)
        if not model.marks and (marks := usual_marks(self._step.name)):
            message = "%s is built without marks, so its vectors are not its authors'. Name it with --marks '%s'."
            log.warning(message, self._step.name, marks)
        return model.with_coverage({name: self._finish(model, name) for name in self._step.glosses})

    def _start(self) -> Runner:
        step, options = self._step, self._options
        if step.revision and step.revision.startswith(FOLDER_PREFIX) and not Path(step.name).expanduser().is_dir():
            raise ModelError(f"The model folder {step.name} is gone. Put it back, or build from where it was named.")
        request = ModelRequest(
            name=step.name,
            revision=step.revision,
            precision=step.precision,
            layers=step.layers,
            device=options.device,
            token_budget=options.token_budget,
            trust_remote_code=options.trust_remote_code,
            is_inherited=options.precision == "auto" or step.role is Role.UPKEEP,
            marks=step.marks,
            prefix=step.prefix,
        )
        log.info("Loading %s.", step.name)
        runner = start_runner(request, options.ray)
        if step.revision and runner.facts.revision != step.revision:
            runner.close()
            raise ModelError(f"{step.name} is not the model that the index has under that name. Remove that one first.")
        return runner

    def _languages(self) -> list[str]:
        return sorted({self.contents.manifest.datasets[name].lang for name in self._step.glosses})

    def _statistics_name(self, lang: str) -> str:
        """An index keeps the statistics that it has. New ones are named by a digest of their reference text."""
        name = self.model.statistics.get(lang)
        if name and self._layout.statistics(self.model, name).exists():
            return name
        return digest("statistics", [(target.text, target.span) for target in reference_targets(lang)])

    def _glossary(self, dataset: str) -> Glossary | None:
        return self.contents.glossary(dataset) if self._step.glosses[dataset] else None

    def _candidates(self, dataset: str) -> SenseList | None:
        is_tagged = dataset in self._in_space and self._step.glosses[dataset]
        return self.contents.candidates(dataset) if is_tagged else None

    def _find_missing_vectors(self) -> dict[Path, list[Target]]:
        uses = [target for name in self._step.glosses for target in self.contents.dataset(name).targets()]
        glosses = []
        for senses in [*map(self._glossary, self._step.glosses), *map(self._candidates, self._step.glosses)]:
            words, definitions = senses.gloss_targets(self.model.left_to_right) if senses else ([], [])
            glosses += words + definitions
        wanted = {self._layout.use_shards(self.model.id): uses, self._layout.gloss_shards(self.model.id): glosses}
        missing = {folder: ShardSet(folder).lacking(dict.fromkeys(targets)) for folder, targets in wanted.items()}
        return {folder: targets for folder, targets in missing.items() if targets}

    def _encode(self, runner: Runner) -> dict[Target, str]:
        """Returns why each target that has no vector has none."""
        name, missing, failures = self._step.name, self._missing_vectors, {}
        self._warn_of_full_disk()
        total, done = sum(map(_characters, [*missing.values(), *self._missing_statistics.values()])), 0.0

        def advance(job: Job, share: float) -> None:
            nonlocal done
            done += share * _characters(job)
            self._options.report(name, done, total)

        def encode(targets: list[Target]) -> Iterator[Encoded]:
            return runner.encode(split_into_jobs(targets, runner.facts.device), advance)

        self._options.report(name, 0, total)
        for folder, targets in missing.items():
            for encoded in encode(targets):
                failures.update(encoded.failures)
                if len(encoded.shard.rows):
                    write_shard(folder, encoded.shard)
        for statistics, targets in self._missing_statistics.items():
            shards = sorted((encoded.shard for encoded in encode(targets)), key=lambda shard: shard.rows.tobytes())
            reference = np.concatenate([shard.vectors for shard in shards], axis=1)
            save_statistics(self._layout.statistics(self.model, statistics), fit_statistics(reference))
        self._options.report(name, total, total)
        log.info("%s: encoded %d new vectors on %s.", name, sum(map(len, missing.values())), runner.facts.device)
        return failures

    def _warn_of_full_disk(self) -> None:
        # Gloss vectors count twice, for their FAISS indexes.
        glosses = self._missing_vectors.get(self._layout.gloss_shards(self.model.id), ())
        rows = sum(map(len, self._missing_vectors.values())) + len(glosses)
        needed, free = rows * len(self.model.layers) * self.model.width * 2, shutil.disk_usage(self._layout.root).free
        if needed > free:
            message = "%s needs about %.0f MB, and the disk has %.0f MB free. Make room, or keep fewer --layers."
            log.warning(message, self._step.name, needed / 1e6, free / 1e6)

    def _refuse_failed_rows(self, failures: dict[Target, str]) -> None:
        problems = []
        for name in self._step.glosses:
            dataset, source = self.contents.dataset(name), self.contents.manifest.datasets[name].source
            problems += [
                f"{row_location(source, use.line)}: under {self._step.name}, {failures[target]}"
                for use, target in zip(dataset.uses, dataset.targets(), strict=True)
                if target in failures
            ]
        if problems:
            raise bad_rows(list(dict.fromkeys(problems)))

    def _finish(self, model: ModelEntry, name: str) -> Coverage:
        entry, dataset, glossary = (
            self.contents.manifest.datasets[name],
            self.contents.dataset(name),
            self._glossary(name),
        )
        earlier = model.datasets.get(name, Coverage())
        sense_index = None
        if glossary:
            sense_index = (earlier.dataset_id == entry.id and earlier.sense_index) or sense_index_name(glossary)
        candidates = self._candidates(name)
        coverage = Coverage(
            dataset_id=entry.id,
            has_glosses=glossary is not None,
            sense_index=sense_index,
            gloss_template=gloss_template(glossary.copula, model.left_to_right) if glossary else None,
            wants_space=name in self._step.spaces,
            space=self.model.space if name in self._in_space else None,
            has_candidates=candidates is not None,
            use_index=entry.records if not dataset.items and len(dataset.uses) >= use_index.LEAST_USES else None,
        )
        vectors = StoredVectors(self._layout, model, coverage, dataset, glossary, candidates)
        if glossary:
            vectors.ensure_sense_index()
        vectors.ensure_use_index()
        flags = vectors.use_flags()
        counted = dataset.sides().ravel() if dataset.items else np.arange(len(dataset.uses))
        coverage = replace(
            coverage,
            cut_texts=len({dataset.uses[row].text for row in np.flatnonzero(flags["cut"])}),
            unknown_targets=int(flags["unknown"][counted].sum()),
        )
        if coverage != earlier:
            self._report(name, coverage, sorted({dataset.uses[row].line for row in np.flatnonzero(flags["unknown"])}))
        return coverage

    def _report(self, name: str, coverage: Coverage, unknown_lines: list[int]) -> None:
        if coverage.cut_texts:
            message = "%s: %d texts are longer than %s allows, and were cut to a window around their targets."
            log.warning(message, name, coverage.cut_texts, self._step.name)
        if unknown_lines:
            message = "%s: %s reads some targets as unknown tokens only, so their vectors say little. See line %s."
            source = self.contents.manifest.datasets[name].source
            log.warning(message, source, self._step.name, some_of(unknown_lines, 10))


def _characters(targets: list[Target]) -> int:
    return sum(map(len, {target.text for target in targets}))
