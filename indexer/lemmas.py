"""Dictionary forms, from simplemma. It sees no context, and loads a language's dictionary on first use."""

import functools
import unicodedata

import regex

from ctxsim.query.records.targets import TOKEN, WITHOUT_SPACES, normalised

DICTIONARIES = {"hr": "hbs", "bs": "hbs", "sr": "hbs", "no": "nb"}
# The languages that write every noun with a capital.
CAPITALISING = ("de", "lb")
# The dictionary gives a form one lemma. These forms have another one too.
ENGLISH_HOMOGRAPHS = {
    **{"left": "leave", "bore": "bear", "broke": "break", "rose": "rise", "felt": "feel", "ground": "grind"},
    **{"wound": "wind", "bound": "bind", "shot": "shoot", "thought": "think", "drunk": "drink", "bit": "bite"},
    **{"won": "win", "rung": "ring", "smelt": "smell", "dove": "dive", "wives": "wife", "people": "person"},
    **{"lives": "life", "leaves": "leaf", "bigger": "big", "data": "datum"},
}
GERMAN_HOMOGRAPHS = {
    **{"stand": "stehen", "maß": "messen", "biss": "beißen", "riss": "reißen", "hieb": "hauen", "gehört": "gehören"},
    **{"gefallen": "fallen", "geraten": "raten", "gedacht": "denken", "fällt": "fallen", "geboten": "bieten"},
    **{"gebraucht": "brauchen", "gelangt": "gelangen"},
}
ALSO_FORMS_OF = {"en": ENGLISH_HOMOGRAPHS, "de": GERMAN_HOMOGRAPHS}
# Turkish and Azerbaijani have a dotted and a dotless i, each with its own capital.
WITH_DOTLESS_I, DOTLESS_I = ("tr", "az"), str.maketrans("Iİ", "ıi")
ENGLISH_ENDING = r"e?s|[a-z]?(ed|ing|est)"
# An inflection that the dictionary lacks may change this many of a word's last letters, and add this many more.
CHANGED_LETTERS, ADDED_LETTERS = 2, 3
SHORTEST_STEM = 4


@functools.cache
def dictionary_of(lang: str) -> str | None:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    name = DICTIONARIES.get(lang, lang)
    return name if name in SUPPORTED_LANGUAGES else None


def folded(spelling: str, lang: str = "") -> str:
    """In lower case. casefold() would make one word of Maße and Masse."""
    spelling = unicodedata.normalize("NFC", normalised(spelling))
    return (spelling.translate(DOTLESS_I) if lang in WITH_DOTLESS_I else spelling).lower()


@functools.lru_cache(maxsize=2**17)
def listed_lemma(token: str, dictionary: str) -> str:
    import simplemma

    return simplemma.lemmatize(unicodedata.normalize("NFC", token), dictionary)


def dictionary_lemma(token: str, lang: str) -> str | None:
    """In lower case, and None where the dictionary lacks the token. It parts some Dutch verbs, as op_richten."""
    dictionary = dictionary_of(lang)
    if not (dictionary and is_known(token, dictionary)):
        return None
    return listed_lemma(token, dictionary).lower().replace("_", "")


def lemma_of(form: str, lang: str) -> str:
    """Of a phrase, each word's. In a language without a dictionary, the form in lower case."""
    dictionary = dictionary_of(lang)
    if dictionary is None:
        return form.lower()
    # A capital may only start the sentence, so a form that is known without it is read without it.
    return TOKEN.sub(lambda token: listed_lemma(_as_listed(token[0], dictionary), dictionary), form)


def _as_listed(token: str, dictionary: str) -> str:
    keeps_capitals = dictionary in CAPITALISING or not is_known(token.lower(), dictionary)
    return token if keeps_capitals else token.lower()


@functools.lru_cache(maxsize=2**17)
def possible_lemmas(token: str, lang: str, is_as_written: bool = False) -> frozenset[str]:
    """Folded. The token itself is one of them. Unless it `is_as_written`, its case may be any."""
    dictionary, lower = dictionary_of(lang), folded(token, lang)
    lowers = {lower, lower.replace("ss", "ß")} if token.isupper() else {lower}
    spellings = {token} if is_as_written else lowers
    if not is_as_written and lang not in WITH_DOTLESS_I:
        spellings = {token, *lowers, *map(str.capitalize, lowers)}
    lemmas = lowers | {folded(listed_lemma(spelling, dictionary), lang) for spelling in spellings if dictionary}
    return frozenset(lemmas | {lemma for form, lemma in ALSO_FORMS_OF.get(lang, {}).items() if form in spellings})


def is_form_of(token: str, word: str, lang: str) -> bool:
    """`word` is folded."""
    return word in possible_lemmas(token, lang)


def may_be_form_of(token: str, word: str, lang: str) -> bool:
    """On weaker evidence: a lemma's own lemma, as of a participle; a lemma in common; or a likely ending."""
    dictionary, lemmas, spelling = dictionary_of(lang), possible_lemmas(token, lang), folded(token, lang)
    if spelling.casefold() == word.casefold():  # As the Swiss write ß.
        return True
    if dictionary is None:
        return word in lemmas
    if any(is_form_of(lemma, word, lang) for lemma in lemmas) or lemmas & possible_lemmas(word, lang):
        return True
    if lang == "en":
        return bool(regex.fullmatch(f"{regex.escape(word.removesuffix('e'))}({ENGLISH_ENDING})", spelling))
    stem = word[: max(len(word) - CHANGED_LETTERS, SHORTEST_STEM)]
    has_likely_ending = spelling.startswith(stem) and len(spelling) <= len(word) + ADDED_LETTERS
    return has_likely_ending and len(stem) >= SHORTEST_STEM and not is_known(token, dictionary)


def is_known(token: str, dictionary: str) -> bool:
    import simplemma

    return simplemma.is_known(unicodedata.normalize("NFC", token), dictionary)


def has_spaces(text: str) -> bool:
    """False for text in a script that does not part its words."""
    return not WITHOUT_SPACES.search(text)
