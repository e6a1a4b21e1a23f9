"""The other lemmas of a form. simplemma gives each form one, so to it the Spanish "vino" is only wine.

But it knows that "convino" is of convenir and "previno" of prevenir, and so "vino" may be of venir.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import takewhile
from os.path import commonprefix

from ctxsim.indexer.readers.lemmas import dictionary_lemma

LONGEST_ENDING = 6
# An entry is compared with this many others that end like it. It may have any inflection that half of them have.
RHYMES = 4


class Analogies:
    """Over a wordnet's one-word entries of one part of speech, in lower case."""

    def __init__(self, entries: Iterable[str], lang: str) -> None:
        self._entries, self._lang = sorted(entries), lang
        self._backwards = sorted(entry[::-1] for entry in self._entries)
        self._rhymes: dict[str, list[str]] = {}

    def lemmas(self, form: str) -> Iterator[str]:
        start = form[: max(1, len(form) - LONGEST_ENDING)]
        following = (self._entries[n] for n in range(bisect_left(self._entries, start), len(self._entries)))
        for entry in takewhile(lambda entry: entry.startswith(start), following):
            stem = commonprefix([form, entry])
            if entry != form and len(entry) - len(stem) <= LONGEST_ENDING and self._inflects(entry, stem, form):
                yield entry

    def _inflects(self, entry: str, stem: str, form: str) -> bool:
        own, inflected = entry.removeprefix(stem), form.removeprefix(stem)
        alike = [rhyme for rhyme in self._rhymes_of(entry) if rhyme.endswith(own) and rhyme != own]
        agreeing = sum(dictionary_lemma(one.removesuffix(own) + inflected, self._lang) == one for one in alike)
        return 2 * agreeing >= RHYMES

    def _rhymes_of(self, entry: str) -> list[str]:
        if entry not in self._rhymes:
            backwards = entry[::-1]
            position = bisect_left(self._backwards, backwards)
            near = [
                one for one in self._backwards[max(0, position - RHYMES) : position + RHYMES + 1] if one != backwards
            ]
            near.sort(key=lambda one: -len(commonprefix([one, backwards])))
            self._rhymes[entry] = [one[::-1] for one in near[:RHYMES]]
        return self._rhymes[entry]
