"""Which runs of words are one of a wordnet's phrases, such as "take part"."""

from collections.abc import Iterator

from ctxsim.indexer.lexicon.wordnet import Lexicon
from ctxsim.indexer.readers.lemmas import possible_lemmas
from ctxsim.query.lexicon.candidates import Query
from ctxsim.query.lexicon.function_words import function_words

PARTICLES = ("up", "down", "out", "off", "over", "away", "back", "aside", "apart", "forth", "along", "around")
# A word and a preposition are a phrase if that is this frequent beside the word alone: "depend on", and not "go to".
LEAST_SHARE_OF_ITS_WORD = 0.1


def phrase_lengths(wordnet: Lexicon, forms: list[str]) -> Iterator[int]:
    """Of the listed phrases that the forms begin with, the longest first. Any of their words may be inflected."""
    lang = wordnet.lang
    listed = (phrase for lemma in possible_lemmas(forms[0], lang) for phrase in wordnet.phrases.get(lemma, ()))
    lengths = {
        len(phrase)
        for phrase in listed
        if len(phrase) <= len(forms)
        and all(word in possible_lemmas(form, lang) for word, form in zip(phrase, forms, strict=False))
    }
    yield from sorted(lengths, reverse=True)


def is_one_unit(wordnet: Lexicon, written: str, forms: list[str]) -> bool:
    """A wordnet also lists "would be", "the street" and "live in", which in a text are seldom its phrase."""
    senses = wordnet.candidates(Query(written.lower(), "", is_lemma=False))
    is_grammar = [form.lower() in function_words(wordnet.lang) for form in forms]
    if not senses or all(is_grammar):
        return False
    frequency = sum(sense.frequency or 0 for sense in senses if sense.pos != "n")
    if len(written.split()) == 1:
        return True
    if not (is_grammar[0] or is_grammar[-1]):
        return frequency > 0 or any(sense.pos == "n" for sense in senses)
    if is_grammar[0]:
        return frequency > 0 and senses[0].pos in "ar"
    if forms[-1].lower() in PARTICLES or len(forms) > 2:
        return any(sense.pos == "v" for sense in senses)
    alone = wordnet.candidates(Query(forms[0].lower(), "", is_lemma=False))
    is_frequent = frequency > LEAST_SHARE_OF_ITS_WORD * sum(sense.frequency or 0 for sense in alone)
    return is_frequent and senses[0].pos == "v"
