"""`ctxsim compare`: one or two marked texts, scored through a temporary index."""

import logging
from collections.abc import Sequence
from pathlib import Path

from ctxsim.indexer.building.options import BuildOptions
from ctxsim.indexer.readers.cells import BadRow
from ctxsim.indexer.readers.marks import parse_marks
from ctxsim.indexer.readers.spans import SpanChecks
from ctxsim.indexer.readers.targets import single_use
from ctxsim.indexer.readers.two_targets import two_slots
from ctxsim.indexer.scratch_index import NAME, refusing_bad_text, scratch_index, typed_record
from ctxsim.query.arguments import PathName, Row, names
from ctxsim.query.errors import InputError
from ctxsim.query.inspection.explanations import candidate_senses, usual_method
from ctxsim.query.inspection.senses import NEAREST_GLOSSES, accuracy_note, senses_of_item, tell_accuracy
from ctxsim.query.languages import language_code, languages_of_sides
from ctxsim.query.records import Dataset, Pair, PairRow
from ctxsim.query.scoring.names import PAPER_K, Method, k_of, needs_wordnet
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.systems.predictions import predict
from ctxsim.query.systems.recipes import Mix, Term
from ctxsim.query.systems.registry import load_system
from ctxsim.query.systems.runs import prepare_run

log = logging.getLogger(__name__)

SHOWN = {"sense": "synset", "definition": "definition"}


def compare(
    text1: str,
    text2: str | None = None,
    *,
    system: PathName | None = None,
    model: str | None = None,
    layer: int | None = None,
    method: str | None = None,
    lemmas: Sequence[str] = (),
    lang: str = "en",
    senses: int | None = None,
    wordnet: PathName | None = None,
    device: str = "auto",
) -> list[Row]:
    """A row for each slot, with its similarity and the senses chosen, under `best` unless told otherwise.

    Give one text with two marks, or two texts with one mark each or two each.
    """
    if (system and model) or (not model and (layer is not None or method)):
        raise InputError("Give either --system, or --model with an optional --layer and --method.")
    is_about_method = bool(method and k_of(method))
    if method and senses is None:
        senses = Method.named(method).candidates.k or int(needs_wordnet(method))
    chosen = None if model else load_system(str(system or "best"))
    dataset = Dataset.of_pairs(language_code(lang), [_item(text1, text2, names(lemmas), language_code(lang))])
    options = BuildOptions(
        models=names(model),
        systems=() if model else [str(system or "best")],
        k=PAPER_K if model and senses is None and lang == "en" else senses,
        wordnet=Path(wordnet) if wordnet else None,
        device=device,
    )
    with scratch_index(dataset, options) as snapshot:
        if chosen:
            run = prepare_run(snapshot.connection, snapshot.contents, chosen, NAME, [], allow_missing=False)
            sims, label = predict(snapshot.connection, snapshot.contents, run).sims[0], chosen.name
            terms = run.recipe.terms if isinstance(run.recipe, Mix) else []
            if run.missing_models:
                log.warning("%s ran without %s.", chosen.name, ", ".join(run.missing_models))
        else:
            scorer = snapshot.contents.scorer(NAME, str(model))
            method = method or usual_method(scorer)
            terms = [Term(str(model), scorer.usual_layer(method) if layer is None else layer, method)]
            sims, label = scorer.score(terms[0].layer, method).sims, f"{model}, layer {terms[0].layer}, {method}"
        picked = _chosen_senses(snapshot, terms, is_about_method)
    return [
        {"slot": number, "word1": pair.left.form, "word2": pair.right.form, "sim": float(sim)}
        | ({"change": float(sim - sims[0]) if number == 2 else None} if len(sims) == 2 else {})
        | {
            f"{key}{word}": picked.get((number, word), {}).get(source)
            for word in (1, 2)
            for key, source in SHOWN.items()
        }
        | {"scored_by": label}
        | {f"probability{word}": picked.get((number, word), {}).get("probability") for word in (1, 2)}
        | ({"version": chosen.version} if chosen and chosen.version else {})
        for number, (pair, sim) in enumerate(zip(dataset.pairs(), sims, strict=True), 1)
    ]


def _chosen_senses(snapshot: Snapshot, terms: list[Term], is_about_method: bool) -> dict[tuple[int, int], Row]:
    """By slot and word: the tagger's, else the nearest glosses under the first term that uses any."""
    if accuracy_note(snapshot, NAME) and not is_about_method:
        tell_accuracy(snapshot, NAME)
        return {(row["slot"], row["word"]): row for row in senses_of_item(snapshot, NAME, 1) if row["rank"] == 1}
    term = next((term for term in terms if k_of(term.method)), None)
    if not term:
        return {}
    log.warning("%s", NEAREST_GLOSSES)
    rows = candidate_senses(snapshot.contents.scorer(NAME, term.model), 1, term.layer, term.method)
    return {(row["slot"], row["word"]): row for row in rows if row["chosen"]}


def _item(text1: str, text2: str | None, lemmas: list[str], lang: str) -> PairRow:
    if len(lemmas) > 2:
        raise InputError(f"There are {len(lemmas)} lemmas. Give one for both targets, or one for each.")
    with refusing_bad_text("compare"):
        words = {"word1": lemmas[0], "word2": lemmas[-1]} if lemmas else {}
        record = typed_record({"context1": text1, "context2": text2 or text1} | words)
        _, spans = parse_marks(text1, "the first text")
        counts = (len(spans),) if text2 is None else (len(spans), len(parse_marks(text2, "the second text")[1]))
        if counts not in ((2,), (1, 1), (2, 2)):
            raise BadRow(
                f"it finds {' and '.join(map(str, counts))} marked targets. Mark them <b>like this</b>: "
                "two in one text, or one or two in each of two texts"
            )
        checks = SpanChecks()
        if counts[0] == 2:
            pairs = two_slots(record, lang, NAME, checks)
        else:
            left_lang, right_lang = languages_of_sides(lang)
            pairs = (Pair(single_use(record, "1", left_lang, checks), single_use(record, "2", right_lang, checks)),)
    return PairRow(pairs if text2 else pairs[:1], 1)
