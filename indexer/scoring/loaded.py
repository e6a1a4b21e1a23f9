"""`load`: a scorer that keeps its models in memory."""

import logging
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import product
from typing import Any, Self

import numpy as np
from cachetools import LRUCache

from ctxsim.indexer.scoring.engine import Engine, in_parts
from ctxsim.indexer.scoring.models import LoadedModels
from ctxsim.indexer.scoring.options import ScoringOptions, scoring_options
from ctxsim.indexer.scoring.tags import (
    TAG_COLUMNS,
    ChosenSenses,
    likeliest_senses,
    tag_rows,
    tagged,
    tags_of,
    tell_accuracy,
    words_column,
)
from ctxsim.indexer.scoring.vectors import Texts
from ctxsim.indexer.tables import frames, read_held
from ctxsim.indexer.tables.columns import column_map
from ctxsim.indexer.tables.formats import pairs as pair_tables
from ctxsim.indexer.tables.formats import uses as use_tables
from ctxsim.indexer.tables.frames import HeldTable
from ctxsim.indexer.tables.targets import typed_pairs
from ctxsim.query.arguments import PathName, whole_number
from ctxsim.query.errors import InputError, unknown
from ctxsim.query.export.sheets import SENSE_OF_TARGET, target_suffixes
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.similarity.systems.recipes import models_in_space

log = logging.getLogger(__name__)

Columns = Mapping[str, str | Iterable[str]] | None

MOST_SCORERS_RECEIVED = 4
SENSE_COLUMNS = ("rank", "synset", "sense_key", "probability", "definition", "none_of_these")


def load(
    system: PathName | None = None,
    *,
    model: PathName | None = None,
    layer: int | None = None,
    method: str | None = None,
    lang: str | None = None,
    wordnet: PathName | None = None,
    precision: str = "auto",
    marks: str | None = None,
    prefix: str | None = None,
    device: str = "auto",
    trust_remote_code: bool = False,
) -> "LoadedScorer":
    """Load a system, `best` by default, or one model with a layer (the last) and a method (the cosine).

    With no `lang`, texts are read as English, and refused if they plainly are not.
    """
    options = scoring_options(
        system=system,
        model=model,
        layer=layer,
        method=method,
        lang=lang,
        wordnet=wordnet,
        device=device,
        precision=precision,
        trust_remote_code=trust_remote_code,
        marks=marks,
        prefix=prefix,
    )
    return LoadedScorer(options)


class LoadedScorer:
    """What `load` returns. Threads may share it. Its process ends with `close`, a `with` block, or the program.

    It can be sent to a pool of processes, each of which then loads the models once.
    Its methods take what a file's rows would hold. A frame comes back as one, and anything else as a list of dicts.
    """

    def __init__(self, options: ScoringOptions) -> None:
        self._options, self._engine = options, Engine(options, LoadedModels())
        self._identity, self._is_closed, self._has_tagged = uuid.uuid4(), False, False
        try:
            self._engine.load_all()
        except BaseException:
            self.close()
            raise

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._identity, self._options)

    def __repr__(self) -> str:
        return f"<LoadedScorer: {self._engine.label}, in {self._options.lang}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._is_closed = True
        self._engine.models.close()

    @contextmanager
    def _working(self) -> Iterator[Engine]:
        with self._engine.models.lock:
            if self._is_closed:
                raise InputError("This scorer is closed. Call load() again.")
            yield self._engine

    def compare(self, pairs: Any, text2: str | None = None, *, columns: Columns = None) -> Any:
        """Each pair with its `sim`, or with `sim1` and `sim2` where each of its texts has two targets.

        A system that tags adds each target's likeliest sense. One pair may be given as two texts, or as one text with
        two marks.
        """
        lang = self._options.lang
        if isinstance(pairs, str) and text2 is None:
            table = frames.held_table(pairs, "the text", frames.TEXTS)
            dataset = typed_pairs(pairs, None, lang)
        else:
            if text2 is not None:
                pairs = [(pairs, text2)]
            elif isinstance(pairs, list | tuple) and len(pairs) == 2 and all(isinstance(text, str) for text in pairs):
                pairs = [pairs]
            table = frames.held_table(pairs, "the pairs", frames.PAIRS)
            dataset = read_held(table, pair_tables, lang, column_map(columns))
        self._options.check_language(table.path, dataset)
        sims = np.empty(len(dataset.items) * dataset.slots_per_item)
        chosen: ChosenSenses = {}
        with self._working() as engine:
            tags = bool(self._options.system and models_in_space(self._options.recipe)) and engine.may_tag
            for part in engine.score(dataset, table.path, tags):
                sims[part.positions] = part.sims
                chosen |= likeliest_senses(part)
            if chosen:
                self._tell_accuracy_once()
        slots = ["1", "2"] if dataset.slots_per_item == 2 else [""]
        by_slot = sims.reshape(-1, len(slots)).T.tolist()
        name = "sim"
        if any(f"sim{slot}" in table.headers for slot in slots):
            name = "predicted"
            log.warning("%s has a column sim%s, so the scores are in predicted%s.", table.path, slots[0], slots[0])
        added: dict[str, list[Any]] = {f"{name}{slot}": values for slot, values in zip(slots, by_slot, strict=True)}
        targets = product(range(len(slots)), (1, 2)) if tags else ()
        for (slot, word), suffix in zip(targets, target_suffixes(len(slots)), strict=False):
            senses = [chosen.get((position, word), {}) for position in range(slot, len(sims), len(slots))]
            added |= {column + suffix: [sense.get(key) for sense in senses] for column, key in SENSE_OF_TARGET.items()}
        return _with_columns(table, added)

    def senses(self, texts: Any, *, top: int | None = 1, columns: Columns = None) -> Any:
        """Each text with its target's likeliest sense, or repeated for its `top` senses (None: all of them).

        A word that WordNet lacks keeps one row, with no sense.
        """
        top = None if top is None else whole_number("top", top, least=1)
        table, dataset = self._uses(texts, columns)
        with self._working() as engine:
            found = [tag_rows(tags[:top]) for tags in tags_of(engine, dataset, table.path)]
            self._tell_accuracy_once()
        rows = [(position, sense) for position, senses in enumerate(found) for sense in senses or [{}]]
        added = {
            name: [sense.get(name) for _, sense in rows] for name in SENSE_COLUMNS + words_column(self._options.lang)
        }
        return _with_columns(table, added, [position for position, _ in rows])

    def tag(self, texts: Any, *, columns: Columns = None) -> Any:
        """Each text, which needs no marks, repeated for each of its content words and phrases, with its sense.

        Names and function words get no row. `start` and `end` count the text's characters.
        """
        table = frames.held_table(texts, "the texts", frames.TEXTS)
        running = table.texts(column_map(columns))
        with self._working() as engine:
            found = list(tagged(engine, running, table.path))
            self._tell_accuracy_once()
        added = {name: [row[name] for _, row in found] for name in TAG_COLUMNS + words_column(self._options.lang)}
        return _with_columns(table, added, [position for position, _ in found])

    def _tell_accuracy_once(self) -> None:
        if not self._has_tagged:
            tell_accuracy(self._engine)
            self._has_tagged = True

    def vectors(
        self, texts: Any, *, model: str | None = None, layer: int | None = None, columns: Columns = None
    ) -> np.ndarray:
        """A float32 row for each text's target, as `Index.vectors` has it.

        The model and the layer are the scorer's. Of a system they are its first term's.
        """
        table, dataset = self._uses(texts, columns)
        with self._working() as engine:
            if model is not None and str(model) not in self._options.requests:
                raise unknown("loaded model", str(model), self._options.requests)
            model = next(iter(self._options.requests)) if model is None else str(model)
            facts = engine.facts(model)
            if layer is None:
                layer = engine.usual_layer(model)
            if (layer := whole_number("layer", layer)) > facts.depth:
                raise InputError(f"{model} has layers 0 to {facts.depth}. Choose among them.")
            parts = [
                engine.scorer(model, (layer,), Texts(part, table.path)).source.uses(layer, np.arange(len(part.uses)))
                for part in in_parts(dataset)
            ]
        return np.concatenate([np.empty((0, facts.width), np.float32), *parts])

    def _uses(self, texts: Any, columns: Columns) -> tuple[HeldTable, Dataset]:
        table = frames.held_table(texts, "the texts", frames.TEXTS)
        dataset = read_held(table, use_tables, self._options.lang, column_map(columns))
        self._options.check_language(table.path, dataset)
        return table, dataset


_received: LRUCache[uuid.UUID, LoadedScorer] = LRUCache(MOST_SCORERS_RECEIVED)


def _unpickled(identity: uuid.UUID, options: ScoringOptions) -> LoadedScorer:
    """A pool sends the scorer again with each task, so a process keeps those that it was sent."""
    if identity not in _received or _received[identity]._is_closed:
        _received[identity] = LoadedScorer(options)
    return _received[identity]


def _with_columns(table: HeldTable, added: dict[str, list[Any]], repeated: list[int] | None = None) -> Any:
    """The user's columns keep their names and values."""
    renamed = {}
    for name, values in added.items():
        free = name
        while free in table.headers:
            free = f"predicted_{free}" if not free.startswith("predicted") else f"{free}_new"
        if free != name:
            log.warning("%s has a column %s, so the new one is %s.", table.path, name, free)
        renamed[free] = values
    return table.with_columns(renamed, repeated)
