"""One model's share of a build. The model is loaded only if some vector is missing."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from ctxsim.indexer.building.options import BuildOptions
from ctxsim.indexer.jobs import Encoded, ModelFacts, ModelRequest, split_into_jobs
from ctxsim.indexer.reference import reference_targets
from ctxsim.indexer.revisions import FOLDER_PREFIX, folder_revision
from ctxsim.indexer.runners import Job, Runner, start_runner
from ctxsim.query.errors import ModelError, bad_rows
from ctxsim.query.records import Dataset, Target
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.manifest import Encoding, ModelEntry
from ctxsim.query.store.shards import ShardSet, write_shard
from ctxsim.query.store.vectors import save_statistics

log = logging.getLogger(__name__)


class ModelBuild:
    """`senses` says, for each data set to encode, whether its gloss contexts are wanted too."""

    def __init__(
        self, contents: Contents, name: str, senses: dict[str, bool], options: BuildOptions, named: bool
    ) -> None:
        self.contents, self.layout, self.name, self.senses, self.options = (
            contents,
            contents.layout,
            name,
            senses,
            options,
        )
        self.named = named
        self.datasets = [contents.dataset(dataset) for dataset in senses]
        self.failures: dict[Target, str] = {}

    def run(self) -> None:
        model = self._as_known()
        if model:
            self._register(model)
        if model is None or self._missing_vectors(model) or self._missing_statistics(model):
            with closing(self._start(model)) as runner:
                model = model or self._as_loaded(runner.facts)
                self._register(model)
                self._encode(model, runner)
        else:
            log.info("%s: nothing new to encode.", self.name)
        problems = []
        for dataset in self.datasets:
            if rows := list(self._failed_rows(dataset)):
                problems += rows
            else:
                self._finish(model, dataset)
        self.layout.write_manifest(self.contents.manifest)
        if problems:
            raise bad_rows(problems)

    def _as_known(self) -> ModelEntry | None:
        """The model's entry, where the manifest tells all that loading it would."""
        known = self.contents.manifest.models.get(self.name)
        if known is None or (
            known.revision.startswith(FOLDER_PREFIX) and folder_revision(self.name) not in (None, known.revision)
        ):
            return None
        if not self.named:
            return known
        layers = sorted({*known.layers, *(self.options.layers or range(known.depth + 1))})
        if layers[-1] > known.depth:
            return None
        precision = known.precision if self.options.precision == "auto" else self.options.precision
        return replace(known, layers=layers, precision=precision)

    def _as_loaded(self, facts: ModelFacts) -> ModelEntry:
        return replace(ModelEntry(**vars(facts)), layers=list(facts.layers))

    def _start(self, model: ModelEntry | None) -> Runner:
        options, known = self.options, self.contents.manifest.models.get(self.name)
        if model and model.revision.startswith(FOLDER_PREFIX) and not Path(self.name).expanduser().is_dir():
            raise ModelError(f"The model folder {self.name} is gone. Put it back, or build from where it was named.")
        request = ModelRequest(
            self.name, None, "auto", None, options.device, options.token_budget, options.trust_remote_code
        )
        if model:
            request = replace(request, revision=model.revision, precision=model.precision, layers=tuple(model.layers))
        elif self.named:
            request = replace(request, precision=options.precision, layers=tuple(set(options.layers or ())) or None)
        elif known:
            request = replace(request, precision=known.precision)
        log.info("Loading %s.", self.name)
        runner = start_runner(request, options.ray)
        if model and runner.facts.revision != model.revision:
            runner.close()
            raise ModelError(f"{self.name} is not the model that the index has under that name. Remove that one first.")
        return runner

    def _register(self, model: ModelEntry) -> None:
        manifest = self.contents.manifest
        known = manifest.models.get(self.name)
        if known and known.id != model.id:
            log.warning("%s has other weights, precision or layers than before. Its scores are replaced.", self.name)
            model.earlier_ids = sorted({known.id, *known.earlier_ids} - {model.id})
            model.datasets = {}
        for name, senses in self.senses.items():
            model.datasets.setdefault(name, Encoding(senses=senses))
        manifest.models[self.name] = model
        self.layout.write_manifest(manifest)

    def _gloss_targets(self, model: ModelEntry, dataset: Dataset) -> list[Target]:
        if not (dataset.lexicon and self.senses[dataset.name]):
            return []
        words, definitions = dataset.lexicon.gloss_targets(model.left_to_right)
        return words + definitions

    def _missing_vectors(self, model: ModelEntry) -> dict[Path, list[Target]]:
        wanted = {
            self.layout.occurrences(model): (t for dataset in self.datasets for t in dataset.targets()),
            self.layout.glosses(model): (t for dataset in self.datasets for t in self._gloss_targets(model, dataset)),
        }
        missing = {folder: ShardSet(folder).lacking(dict.fromkeys(targets)) for folder, targets in wanted.items()}
        return {folder: targets for folder, targets in missing.items() if targets}

    def _missing_statistics(self, model: ModelEntry) -> list[str]:
        languages = sorted({dataset.lang for dataset in self.datasets})
        return [lang for lang in languages if not self.layout.statistics(model, lang).exists()]

    def _encode(self, model: ModelEntry, runner: Runner) -> None:
        missing = self._missing_vectors(model)
        references = {lang: reference_targets(lang) for lang in self._missing_statistics(model)}
        self._warn_of_full_disk(model, missing)
        model.device, model.libraries = runner.facts.device, runner.facts.libraries
        total, done = sum(map(_characters, [*missing.values(), *references.values()])), 0.0

        def advance(job: Job, share: float) -> None:
            nonlocal done
            done += share * _characters(job)
            self.options.report(self.name, done, total)

        def encode(targets: list[Target]) -> Iterator[Encoded]:
            return runner.encode(split_into_jobs(targets, model.device), advance)

        self.options.report(self.name, 0, total)
        for folder, targets in missing.items():
            for encoded in encode(targets):
                self.failures |= encoded.failures
                if len(encoded.shard.rows):
                    write_shard(folder, encoded.shard)
        for lang, targets in references.items():
            shards = sorted((encoded.shard for encoded in encode(targets)), key=lambda shard: shard.rows.tobytes())
            save_statistics(self.layout, model, lang, np.concatenate([shard.vectors for shard in shards], axis=1))
        self.options.report(self.name, total, total)
        log.info("%s: encoded %d new vectors on %s.", self.name, sum(map(len, missing.values())), model.device)

    def _warn_of_full_disk(self, model: ModelEntry, missing: dict[Path, list[Target]]) -> None:
        # Gloss vectors count twice, for their FAISS indexes.
        rows = sum(map(len, missing.values())) + len(missing.get(self.layout.glosses(model), ()))
        needed, free = rows * len(model.layers) * model.width * 2, shutil.disk_usage(self.layout.root).free
        if needed > free:
            log.warning(
                "%s needs about %.0f MB, and the disk has %.0f MB free. Make room, or keep fewer --layers.",
                *(self.name, needed / 1e6, free / 1e6),
            )

    def _failed_rows(self, dataset: Dataset) -> Iterator[str]:
        for item in dataset.items if self.failures else ():
            causes = [self.failures[t] for slot in item.slots for t in slot.targets() if t in self.failures]
            if causes:
                yield f"{dataset.source}, line {item.line}: under {self.name}, {causes[0]}"

    def _finish(self, model: ModelEntry, dataset: Dataset) -> None:
        shards, targets = ShardSet(self.layout.occurrences(model)), dataset.targets()
        rows = shards.rows[shards.locate(targets)]
        lexicon = dataset.lexicon if self.senses[dataset.name] else None
        encoding = Encoding(
            dataset_id=self.contents.manifest.datasets[dataset.name].id,
            senses=lexicon is not None,
            gloss_template=lexicon.template(model.left_to_right) if lexicon else None,
            cut_texts=len({targets[row].text for row in np.flatnonzero(rows["cut"])}),
            unknown_targets=int(rows["unknown"].sum()),
        )
        if lexicon:
            self.contents.vectors(dataset.name, self.name).ensure_sense_indexes()
        if encoding != model.datasets[dataset.name]:
            self._report(dataset, encoding, np.flatnonzero(rows["unknown"]))
        model.datasets[dataset.name] = encoding

    def _report(self, dataset: Dataset, encoding: Encoding, unknown_rows: np.ndarray) -> None:
        if encoding.cut_texts:
            message = "%s: %d texts are longer than %s allows, and were cut to a window around their targets."
            log.warning(message, dataset.name, encoding.cut_texts, self.name)
        if len(unknown_rows):
            lines = sorted({dataset.items[row // (2 * dataset.slots_per_item)].line for row in unknown_rows})
            log.warning(
                "%s: %s reads %d targets as unknown tokens only, so their vectors say little. See line %s.",
                *(
                    dataset.source,
                    self.name,
                    len(unknown_rows),
                    ", ".join(map(str, lines[:10])) + ", ..." * (len(lines) > 10),
                ),
            )


def _characters(targets: list[Target]) -> int:
    return sum(map(len, {target.text for target in targets}))
