"""`ctxsim space fit`: encode SemCor and its words' glosses in an ordinary index, and fit a space to their vectors."""

import logging
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ctxsim.indexer.building.build import run_build
from ctxsim.indexer.building.inputs import Input
from ctxsim.indexer.building.options import BuildOptions, Progress
from ctxsim.indexer.downloads import cache_folder
from ctxsim.indexer.encoders.models import usual_marks
from ctxsim.indexer.fitting.calibration import calibrated
from ctxsim.indexer.fitting.examples import Examples, TrainingSet, tagged_uses
from ctxsim.indexer.spaces.library import find_space, fitted_folder
from ctxsim.indexer.wordnet.downloads import open_or_download, semcor_folder
from ctxsim.query.arguments import PathName, Row, layer_ranges
from ctxsim.query.errors import InputError, ModelError
from ctxsim.query.output.overwriting import refuse_to_overwrite, write_outputs
from ctxsim.query.records.arrays import slices
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.uses import Use, Uses, Word
from ctxsim.query.results.snapshots import open_snapshot
from ctxsim.query.store.files import digest, write_output
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest import ModelEntry
from ctxsim.query.store.origins import Reading
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.store.vectors import ROWS_PER_READ
from ctxsim.query.vectors.projection import pooled
from ctxsim.query.vectors.sources import statistics_of
from ctxsim.query.vectors.space import SHIFT_STEP, VERSION, About, SenseSpace, definition_keys
from ctxsim.query.wordnet.senses import Sense, gloss_targets

log = logging.getLogger(__name__)

USES, GLOSSES = "semcor", "semcor glosses"
SEEN_WEIGHT = 0.75
NOTICE = (
    "Fitted to SemCor 3.0 and WordNet 3.0, Copyright 1997 and 2006 by Princeton University. All rights reserved. "
    "See NOTICE.txt beside ctxsim's own spaces."
)


def fit_space(
    model: PathName,
    *,
    layers: Iterable[int] | None = None,
    words: int = 3000,
    out: PathName | None = None,
    semcor: PathName | None = None,
    wordnet: PathName | None = None,
    precision: str = "auto",
    device: str = "auto",
    trust_remote_code: bool = False,
    index: PathName | None = None,
    progress: Progress | None = None,
) -> Row:
    """Fit a model's sense space, and keep it in your cache, where later builds find it. Returns how well it does."""
    if words < 1:
        raise InputError(f"--words is {words}. Give 1 or more.")
    name, copy = str(model), Path(out).expanduser() if out else None
    if copy:
        refuse_to_overwrite(copy)  # Before hours of fitting.
    if usual_marks(name):
        raise InputError(f"{name} reads marks, and spaces are fitted to plain texts. Use its cosine as it is.")
    options = BuildOptions(
        models=[name],
        k=0,
        layers=None if layers is None else sorted({int(layer) for layer in layers}),
        precision=precision,
        device=device,
        trust_remote_code=trust_remote_code,
        progress=progress,
    )
    layout = Layout.at(index or cache_folder() / "fitting" / digest(name))
    english = open_or_download("en", Path(wordnet) if wordnet else None)
    training_set = TrainingSet.of(
        tagged_uses(semcor_folder(Path(semcor) if semcor else None), english.reader, words), english
    )

    entry = _build(layout, USES, training_set.uses, options)
    # Only the loaded model tells which way round it must read a gloss.
    glosses = (sense.gloss for sense in training_set.senses)
    of_words, of_definitions = gloss_targets(glosses, english.copula, entry.left_to_right)
    _build(layout, GLOSSES, [Use(target.text, *target.span, Word("")) for target in of_words + of_definitions], options)

    chosen = list(options.layers or range(entry.depth // 2 + 1, entry.depth + 1))
    with open_snapshot(layout) as snapshot:
        use_vectors, gloss_vectors = (_pooled(snapshot, dataset, name, chosen) for dataset in (USES, GLOSSES))
    training, held_out = training_set.examples(use_vectors, gloss_vectors.reshape(2, len(training_set.senses), -1))
    log.info("Fitting the space to %d uses.", len(training.uses))
    about = About(name, entry.revision, entry.signature, chosen, words, NOTICE, version=VERSION)
    maps = SenseSpace.of(about, _train_in_a_child(training, device))
    space = calibrated(_with_seen_senses(maps, training, training_set.senses), held_out, training_set.senses)
    return _keep(space, entry, copy, layout)


def _build(layout: Layout, name: str, uses: list[Use], options: BuildOptions) -> ModelEntry:
    dataset = Dataset("en", Uses.of([use._replace(line=line) for line, use in enumerate(uses, 1)]), [])
    run_build(layout, lambda contents: {name: Input(dataset, name, Reading(""))}, options)
    with open_snapshot(layout) as snapshot:
        return snapshot.manifest.models[options.models[0]]


def _pooled(snapshot: Snapshot, dataset: str, model: str, layers: list[int]) -> np.ndarray:
    source = snapshot.contents.vectors(dataset, model)
    statistics, parts = statistics_of(source, layers), slices(len(source.dataset.uses), ROWS_PER_READ)
    return np.concatenate([pooled((source.uses(layer, rows) for layer in layers), statistics) for rows in parts])


def _with_seen_senses(space: SenseSpace, training: Examples, senses: list[Sense]) -> SenseSpace:
    """Each sense's shift is along the mean of its uses, and is shorter where they are few."""
    seen, owners, counts = np.unique(definition_keys(senses)[training.answers], return_inverse=True, return_counts=True)
    embeddings = space.embed_uses(training.uses)
    sums = np.zeros((len(seen), embeddings.shape[1]), np.float32)
    np.add.at(sums, owners, embeddings)
    shifts = np.rint(SEEN_WEIGHT * sums / (counts[:, None] + 1) / SHIFT_STEP).astype(np.int8)
    return SenseSpace.of(space.about, space.arrays | {"seen_senses": seen, "seen_shifts": shifts})


def _keep(space: SenseSpace, model: ModelEntry, out: Path | None, layout: Layout) -> Row:
    about, kept = space.about, fitted_folder() / f"{digest(model.revision)}.npz"
    write_output(kept, space.content)
    if out:
        write_outputs({out: space.content})
    if (found := find_space(model)) and found.name != space.name:
        log.warning("ctxsim comes with a space for %s, and builds go on using that one.", about.model)
    log.info("SemCor's vectors are in %s. Delete that folder unless you mean to fit again.", layout.root)
    return {
        "model": about.model,
        "layers": layer_ranges(about.layers),
        "held_out_uses": about.held_out_uses,
        "accuracy": about.accuracy,
        "first_sense": about.baseline,
        "file": str(out or kept),
    }


def _train_in_a_child(examples: Examples, device: str) -> dict[str, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        given, made = Path(folder, "examples.npz"), Path(folder, "maps.npz")
        np.savez(given, allow_pickle=False, **examples._asdict())
        command = [sys.executable, "-P", "-m", "ctxsim.indexer.fitting.training", str(given), str(made), device]
        finished = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        if finished.returncode:
            cause = finished.stderr.strip().rpartition("\n")[2] or "it was killed, perhaps for lack of memory"
            raise ModelError(f"Fitting the space stopped: {cause}. The vectors are kept; run it again.")
        with np.load(made) as maps:
            return dict(maps)
