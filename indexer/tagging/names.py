"""Which capitalised words of running text are names."""

from itertools import pairwise

from ctxsim.indexer.corpora.tokens import CAPITALISED, IN_NAME, TokenType
from ctxsim.indexer.lexicon.wordnet import Lexicon
from ctxsim.indexer.readers.lemmas import CAPITALISING
from ctxsim.query.lexicon.candidates import Query
from ctxsim.query.lexicon.function_words import ENGLISH_DETERMINERS, function_words
from ctxsim.query.records.uses import Span

# WordNet's categories.
PERSON, TIME = 18, 28


def names_in(
    sentence: str, spans: list[Span], types: list[TokenType], elsewhere: set[str], wordnet: Lexicon
) -> list[bool]:
    """For each of a sentence's tokens. `elsewhere` has the text's `capitalised` forms."""
    if wordnet.lang in CAPITALISING:  # Every noun has a capital, so only its senses can tell.
        return [False] * len(types)
    are_names = [
        token.case == IN_NAME or (token.form in elsewhere and not _is_common_noun(types, position, wordnet))
        for position, token in enumerate(types)
    ]
    # Inside a sentence, a full stop between two capitalised words is that of a title or an initial: Mr. Baker.
    for position, (one, other) in enumerate(pairwise(spans)):
        if sentence[one[1] : other[0]].rstrip() == "." and sentence[one[0]].isupper() and sentence[other[0]].isupper():
            are_names[position : position + 2] = True, True
    return are_names


def capitalised(types: list[TokenType], wordnet: Lexicon) -> set[str]:
    """The forms that look like names: they have a capital inside some sentence, or only with one in the wordnet."""
    inside = {one.form for one in types if one.case == CAPITALISED}
    return {form for form in {one.form for one in types} if _looks_like_a_name(form, form in inside, wordnet)}


def _looks_like_a_name(form: str, is_inside: bool, wordnet: Lexicon) -> bool:
    """French, Monday and Democrats are none. Sam is, though WordNet has a missile."""
    if not (is_inside or form.istitle()):
        return False
    senses = wordnet.candidates(Query(form.lower(), "", is_lemma=False))
    with_capitals = [sense for sense in senses if wordnet.has_capital(sense)]
    for sense in (sense for sense in with_capitals if not wordnet.is_name(sense)):
        if sense.pos == "a" or sense.category == TIME or (sense.category == PERSON and sense.lemma != form.lower()):
            return False
    return is_inside or (bool(senses) and with_capitals == senses)


def _is_common_noun(types: list[TokenType], position: int, wordnet: Lexicon) -> bool:
    """As in "the Committee met", and not in "the Apple store" or "the Church of England"."""
    if wordnet.lang != "en" or not position or types[position - 1].form.lower() not in ENGLISH_DETERMINERS:
        return False
    following, after = [*(token.form for token in types[position + 1 : position + 3]), "", ""][:2]
    if following == "of" and after[:1].isupper():
        return False
    senses = [] if following in function_words("en") else wordnet.candidates(Query(following, "", is_lemma=False))
    return not senses or senses[0].pos in "vr"
