"""How WordNet relates two senses."""

import functools
from typing import Any

HYPERNYM_STEPS = 2


@functools.cache
def _ancestors(synset: Any) -> dict[Any, int]:
    """Each hypernym's distance, the synset's own included."""
    distances = {synset: 0}
    queue = [synset]
    for current in queue:
        for parent in current.hypernyms() + current.instance_hypernyms():
            if parent not in distances:
                distances[parent] = distances[current] + 1
                queue.append(parent)
    return distances


def _with_head(synset: Any) -> list[Any]:
    """An adjective satellite has its antonyms through the head of its cluster."""
    return [synset, *synset.similar_tos()] if synset.pos() == "s" else [synset]


@functools.cache
def _antonyms(synset: Any) -> set[Any]:
    return {other.synset() for own in _with_head(synset) for lemma in own.lemmas() for other in lemma.antonyms()}


def relations_between(one: Any, other: Any) -> dict[str, float]:
    """The relations that hold, in either direction. `path` is graded: 1 / (1 + steps between the two)."""
    mine, theirs = _ancestors(one), _ancestors(other)
    steps = [mine[shared] + theirs[shared] for shared in mine.keys() & theirs.keys()]
    if other in one.similar_tos() + one.verb_groups():
        steps.append(1)
    values = {
        "synonym": one == other,
        "antonym": bool(_antonyms(one) & set(_with_head(other)) or _antonyms(other) & set(_with_head(one))),
        "hypernym": 0 < mine.get(other, theirs.get(one, 0)) <= HYPERNYM_STEPS,
        "path": round(1 / (1 + min(steps)), 6) if steps else 0,
    }
    return {name: float(value) for name, value in values.items() if value}
