"""German verbs whose particle stands apart, as in "Der Kurs fängt morgen an"."""

import re

import numpy as np

from ctxsim.indexer.corpora.tokens import Tokens, TokenType
from ctxsim.indexer.readers.lemmas import is_known, listed_lemma

PARTICLES = frozenset(
    """ab an auf aus bei bereit dar durch ein entgegen fest fort frei her heran heraus herein herum hervor hin hinaus
    hinein hinzu los mit nach nieder statt teil um unter vor voran voraus vorbei weg weiter wieder zu zurecht zurück
    zusammen""".split()  # noqa: SIM905
)
CLAUSE_END = re.compile(r"\s*($|[.,;:!?)“”»«–—\"]|(und|oder|aber|sondern|als|wie)\b)")
CLAUSE_START = re.compile(r"[.;:!?]")
# These also stand before a particle that is none of theirs.
NO_MAIN_VERBS = ("haben", "werden", "können", "müssen", "sollen", "wollen", "dürfen", "mögen")
FARTHEST_VERB = 25


def with_particles(tokens: Tokens, texts: list[str]) -> Tokens:
    """A particle that ends a clause belongs to the nearest verb before it that makes a known word with it."""
    rows, types = tokens.rows.copy(), list(tokens.types)
    is_particle = np.array([kind.form in PARTICLES and not (kind.lemma or kind.tag) for kind in types], bool)
    for position in np.flatnonzero(is_particle[rows["type"]]).tolist():
        sentence, start, end, particle = rows[position].tolist()
        if not CLAUSE_END.match(texts[sentence], end):
            continue
        for earlier in range(position - 1, max(position - FARTHEST_VERB, 0) - 1, -1):
            own_sentence, own_start, own_end, kind = rows[earlier].tolist()
            if own_sentence != sentence or CLAUSE_START.search(texts[sentence], own_end, start):
                break
            is_first = not earlier or rows["sentence"][earlier - 1] != sentence
            if (is_first or types[kind].form.islower()) and (verb := _joined(types[particle].form, types[kind])):
                rows["type"][earlier] = len(types)
                types.append(types[kind]._replace(lemma=verb))
                break
    return Tokens(rows, types)


def _joined(particle: str, kind: TokenType) -> str | None:
    """The dictionary lists forms such as anfängt."""
    joined = particle + kind.form.lower()
    if kind.lemma or not is_known(joined, "de"):
        return None
    verb = listed_lemma(joined, "de")
    is_verb = verb.startswith(particle) and verb.endswith(("en", "ern", "eln", "tun"))
    return verb if is_verb and verb.removeprefix(particle) not in NO_MAIN_VERBS else None
