"""Which tokens are in names, and which words are names."""

import functools
from collections import Counter
from enum import Enum

import numpy as np

from ctxsim.indexer.corpus.forms import FORMS_KEPT, Forms
from ctxsim.indexer.corpus.stream import PROPN
from ctxsim.indexer.corpus.tokens import CAPITALISED, IN_NAME, UNCLEAR, TokenColumns, TokenType
from ctxsim.query.records.uses import Headword, Word

# A word is a name if no more than this share of its tokens are in lower case.
MOST_LOWER_IN_A_NAME = 0.2
# If more of the dictionary's words seem to be names than this share, and a few besides, the print capitalises nouns.
MOST_NAMES, SPARE_NAMES = 0.3, 10
# So it does in a sentence where this many common words have a capital by themselves, and this share of them.
FEWEST_CAPITALS, LEAST_CAPITALISED = 3, 0.33
TITLES = ("Mr", "Mrs", "Ms", "Dr", "St", "Gen", "Sen", "Rep", "Gov", "Prof")


class Look(Enum):
    """What a token says of its word."""

    NOTHING = "its capital may only start the sentence"
    COMMON = "it is in lower case, or is tagged as no name"
    CAPITAL = "it has a capital, by itself"
    NAME = "it is tagged as a name, by itself"
    IN_NAME = "it is part of a longer name"


NAME_LOOKS = (Look.NAME, Look.IN_NAME)
# It stands for the uses that are left out as parts of names.
NO_HEADWORD = Headword(Word(""))


def look_of(token: TokenType, forms: Forms) -> Look:
    if token.tag:
        return Look.COMMON if token.tag != PROPN else Look.IN_NAME if token.case == IN_NAME else Look.NAME
    if not token.form[:1].isupper():
        return Look.COMMON
    if token.case == IN_NAME and not forms.keeps_case:
        return Look.IN_NAME
    return Look.CAPITAL if token.case != UNCLEAR or token.form.isupper() else Look.NOTHING


class LongerNames:
    """Revises which tokens are IN_NAME, with what is known of their words."""

    def __init__(self, forms: Forms) -> None:
        self._forms, self._traits = forms, functools.lru_cache(FORMS_KEPT)(self._traits_of)

    def marked(self, tokens: TokenColumns, texts: list[str]) -> TokenColumns:
        """In a heading, or in print that capitalises nouns, only the names that WordNet lists are."""
        rows, types = tokens.rows.copy(), list(tokens.types)
        owners, numbers = rows["sentence"], rows["type"]
        cases = np.array([token.case for token in types], np.int8).take(numbers)
        traits = np.array([self._traits(token.form) for token in types], np.int8).take(numbers)
        has_capital, is_grammar, is_of, is_title, is_common = (traits & 1 << bit > 0 for bit in range(5))
        gaps = np.where(owners[1:] == owners[:-1], rows["start"][1:] - rows["end"][:-1], 0)

        is_name = cases == IN_NAME
        # Two words that open a sentence are a name, unless they are such as "The Government" or "Today We".
        opening = np.flatnonzero(is_name[:-1] & (cases[1:] == CAPITALISED) & (gaps == 1))
        is_name[opening] = is_name[opening + 1] = ~(is_grammar[opening] | is_grammar[opening + 1])
        is_name &= ~is_grammar | (np.diff(owners, prepend=-1) == 0)
        lower = np.bincount(owners, ~has_capital & ~is_grammar)
        lone = np.bincount(owners, (cases == CAPITALISED) & ~is_name & is_common)
        is_name &= ((lower > 0) & ((lone < FEWEST_CAPITALS) | (lone < LEAST_CAPITALISED * (lone + lower))))[owners]
        is_name[1:] |= has_capital[1:] & is_title[:-1] & (gaps > 0) & (gaps <= 2)

        may_end = has_capital & ~is_grammar
        pairs = may_end[:-1] & may_end[1:] & (gaps == 1) & ~(is_name[:-1] & is_name[1:])
        with_of = may_end[:-2] & is_of[1:-1] & may_end[2:]
        for length, firsts in ((1, np.flatnonzero(pairs)), (2, np.flatnonzero(with_of))):
            spans = np.column_stack([owners[firsts], rows["start"][firsts], rows["end"][firsts + length]]).tolist()
            listed = firsts[[bool(self._forms.entries(texts[owner][start:end].lower())) for owner, start, end in spans]]
            is_name[listed] = is_name[listed + length] = True

        changed = np.flatnonzero(is_name != (cases == IN_NAME))
        old, positions = np.unique(numbers[changed], return_inverse=True)
        numbers[changed] = len(types) + positions
        for token in [types[number] for number in old.tolist()]:
            types.append(token._replace(case=CAPITALISED if token.case == IN_NAME else IN_NAME))
        return TokenColumns(rows, types)

    def _traits_of(self, form: str) -> int:
        """As bits, which numpy takes faster than rows."""
        has_capital = form[:1].isupper()
        is_common = has_capital and self._forms.lang == "en" and self._forms.is_common_word(form.lower())
        traits = has_capital, self._forms.is_function_word(form), form == "of", form in TITLES, is_common
        return sum(trait << bit for bit, trait in enumerate(traits))


class Capitals:
    """Judges each lemma by the `looks` of all its tokens. `names` counts the uses of those that it has left out."""

    def __init__(self, forms: Forms) -> None:
        self._forms = forms
        self.looks = {look: Counter[str]() for look in Look}
        self.names = Counter[str]()

    def _counts(self, lemma: str) -> list[int]:
        return [self.looks[look][lemma] for look in (Look.COMMON, Look.CAPITAL, Look.NAME, Look.IN_NAME)]

    def is_only_a_name(self, lemma: str) -> bool:
        """Britain is, so Great Britain has a use of it. A dictionary's word is not, once it is seen as such."""
        common, capital, name, in_name = counts = self._counts(lemma)
        if name + in_name and self._forms.is_common_word(lemma):
            return not common and capital + name > 0
        return name + in_name > 0 and common <= MOST_LOWER_IN_A_NAME * sum(counts)

    def names_among(self, lemmas: set[str]) -> set[str]:
        """Those that --all-words leaves out."""
        capitalised, others = set(), set()
        for lemma in lemmas:
            common, capital, _, _ = self._counts(lemma)
            if capital and common <= MOST_LOWER_IN_A_NAME * (common + capital):
                capitalised.add(lemma)
            elif self.is_only_a_name(lemma):
                others.add(lemma)
        known = set(filter(self._forms.is_known, lemmas if capitalised else ()))
        capitalises_nouns = self._forms.keeps_case or len(capitalised & known) > MOST_NAMES * len(known) + SPARE_NAMES
        names = others | (capitalised - known if capitalises_nouns else capitalised)
        for lemma in sorted(names):
            looks = [look for look in Look if look not in NAME_LOOKS or self.is_only_a_name(lemma)]
            self.names[lemma] = sum(self.looks[look][lemma] for look in looks)
        return names | {NO_HEADWORD.lemma}
