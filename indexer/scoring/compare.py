"""`ctxsim compare`: one or two marked texts, with the senses chosen."""

import logging
from collections.abc import Sequence

from ctxsim.indexer.scoring.engine import Engine, ScoredPairs, kept_engine
from ctxsim.indexer.scoring.options import ScoringOptions, scoring_options
from ctxsim.indexer.scoring.tags import ChosenSenses, likeliest_senses, tell_accuracy, words_column
from ctxsim.indexer.tables.targets import TYPED, typed_pairs
from ctxsim.query.arguments import PathName, Row, check_senses, names
from ctxsim.query.errors import InputError
from ctxsim.query.explanations import candidate_senses
from ctxsim.query.senses.tags import NEAREST_GLOSSES
from ctxsim.query.similarity.method_names import k_of, needs_wordnet
from ctxsim.query.similarity.systems.recipes import largest_k, models_in_space
from ctxsim.query.wordnet.languages import TAGGED

log = logging.getLogger(__name__)


def compare(
    text1: str,
    text2: str | None = None,
    *,
    system: PathName | None = None,
    model: str | None = None,
    layer: int | None = None,
    method: str | None = None,
    lemmas: Sequence[str] = (),
    pos: str | Sequence[str] = (),
    lang: str | None = None,
    senses: int | None = None,
    wordnet: PathName | None = None,
    marks: str | None = None,
    prefix: str | None = None,
    device: str = "auto",
) -> list[Row]:
    """A row for each slot, with its similarity and the senses chosen, under `best` unless told otherwise.

    A `model` gives the cosine at its last layer, as in `load`, unless a `method` or a `layer` is named.
    Give one text with two marks, or two texts with one mark each or two each. The models stay loaded for the next call.
    """
    check_senses(senses)
    options = scoring_options(
        system=system,
        model=model,
        layer=layer,
        method=method,
        lang=lang,
        wordnet=wordnet,
        device=device,
        marks=marks,
        prefix=prefix,
    )
    with kept_engine(options) as engine:
        dataset = typed_pairs(text1, text2, options.lang, names(lemmas), names(pos))
        options.check_language(TYPED, dataset)
        if senses is not None and senses < (needed := largest_k(options.recipe)):
            raise InputError(f"It needs {needed} senses a word, and --senses is {senses}. Leave --senses out.")
        tags = _shows_tags(options, method or "cosine", senses) and engine.may_tag
        parts = list(engine.score(dataset, TYPED, tags))
        chosen = _chosen_senses(engine, parts)
        label = engine.label
    sims = {position: float(sim) for part in parts for position, sim in zip(part.positions, part.sims, strict=True)}
    methods = {slot: names for part in parts for slot, names in zip(part.positions, _methods(part), strict=True)}
    rows = []
    for position, pair in enumerate(dataset.pairs()):
        row: Row = {"slot": position + 1, "word1": pair.left.form, "word2": pair.right.form, "sim": sims[position]}
        if len(sims) == 2:
            row["change"] = sims[1] - sims[0] if position else None
        of_words = {word: chosen.get((position, word), {}) for word in (1, 2)}
        for word, sense in of_words.items():
            row |= {f"sense{word}": sense.get("synset"), f"definition{word}": sense.get("definition")}
        row["scored_by"] = label
        row |= {f"probability{word}": sense.get("probability") for word, sense in of_words.items()}
        row["method"] = methods[position]
        if words_column(options.lang):
            row |= {f"sense_words{word}": sense.get("words") for word, sense in of_words.items()}
        rows.append(row)
    return rows


def _shows_tags(options: ScoringOptions, method: str, senses: int | None) -> bool:
    """A method that was named, and chooses among the first K senses, shows that choice."""
    if options.lang not in TAGGED or senses == 0:
        return False
    if options.system:
        return bool(models_in_space(options.recipe))
    return not k_of(method) and bool(senses or needs_wordnet(method))


def _methods(part: ScoredPairs) -> list[str]:
    """For each of its pairs."""
    methods = " + ".join(dict.fromkeys(term.method for term in part.terms))
    are_read = part.short.are_read.tolist() if part.short else [False] * len(part.positions)
    return [methods + " + topics" * is_read for is_read in are_read]


def _chosen_senses(engine: Engine, parts: list[ScoredPairs]) -> ChosenSenses:
    """The tagger's, else the nearest glosses under the first term that uses any."""
    chosen: ChosenSenses = {}
    taggers, has_nearest = set(), False
    for part in parts:
        if part.tagger:
            taggers.add(part.tagger.model_name)
            chosen |= likeliest_senses(part)
        elif term := next((term for term in part.terms if k_of(term.method)), None):
            has_nearest = True
            for number, position in enumerate(part.positions, 1):
                rows = candidate_senses(part.scorers[term.model], number, term.layer, term.method)
                chosen |= {(position, row["word"]): row for row in rows if row["chosen"]}
    for model in taggers:
        tell_accuracy(engine, model)
    if has_nearest:
        log.warning("%s", NEAREST_GLOSSES)
    return chosen
