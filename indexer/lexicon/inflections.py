"""Which word each sense of an English form belongs to. WordNet has entries for many mere inflections."""

from collections import Counter

from ctxsim.indexer.readers.lemmas import lemma_of
from ctxsim.query.lexicon.senses import Sense
from ctxsim.query.records.uses import Word


def words_of_senses(form: str, senses: list[Sense]) -> list[Word]:
    """One for each of the form's candidate senses. "Years" is of year, "later" of late, and "working" of work."""
    listed, frequencies = [Word(sense.lemma or "", sense.pos) for sense in senses], Counter[Word]()
    for word, sense in zip(listed, senses, strict=True):
        frequencies[word] += sense.frequency or 0
    own = [word for word, _ in frequencies.most_common() if word.lemma == form]
    stems = [word for word, _ in frequencies.most_common() if word.lemma != form]
    counted_as = {word: next((stem for stem in stems if _is_form_of(word, stem, frequencies)), word) for word in own}
    if own and form.endswith(("er", "est")):
        # The ending is no comparative's in "number" or "modest".
        is_compared = any(word.pos in "ar" and counted_as[word] != word for word in own) or lemma_of(form, "en") != form
        counted_as |= {stem: own[0] for stem in stems if stem.pos in "ar" and not is_compared}
    return [counted_as.get(word, word) for word in listed]


def _is_form_of(word: Word, stem: Word, frequencies: Counter[Word]) -> bool:
    if word.pos == stem.pos == "n":  # The dictionary knows that "species" is no plural.
        return stem.lemma == lemma_of(word.lemma, "en")
    if word.pos in "ar" and word.pos == stem.pos:
        return frequencies[stem] > 0
    # A participle is a word of its own once it is commoner than its verb, as "interesting" is.
    is_participle = word.lemma.endswith(("ing", "ed", "en", "wn"))
    return is_participle and (word.pos, stem.pos) == ("a", "v") and frequencies[word] <= frequencies[stem]
