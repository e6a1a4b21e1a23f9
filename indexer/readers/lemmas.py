"""Dictionary forms, from simplemma. It sees no context, and loads a language's dictionary on first use."""

import functools
import unicodedata

import regex

# `regex` counts combining marks as letters, which `re` does not.
TOKEN = regex.compile(r"[^\W_]+")
WITHOUT_SPACES = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]")
DICTIONARIES = {"hr": "hbs", "bs": "hbs", "sr": "hbs", "no": "nb"}
# The languages that write every noun with a capital.
CAPITALISING = ("de", "lb")
# The dictionary gives a form one lemma. These English forms are words of their own too, and get that one.
ALSO_FORMS_OF = {
    **{"left": "leave", "bore": "bear", "broke": "break", "rose": "rise", "felt": "feel", "ground": "grind"},
    **{"wound": "wind", "bound": "bind", "shot": "shoot", "thought": "think", "drunk": "drink", "bit": "bite"},
    **{"won": "win", "rung": "ring", "smelt": "smell", "dove": "dive", "wives": "wife", "people": "person"},
    **{"lives": "life", "leaves": "leaf", "bigger": "big", "data": "datum"},
}
ENGLISH_ENDING = r"e?s|[a-z]?(ed|ing|est)"
# An inflection that the dictionary lacks may change this many of a word's last letters, and add this many more.
CHANGED_LETTERS, ADDED_LETTERS = 2, 3
SHORTEST_STEM = 4


@functools.cache
def dictionary_of(lang: str) -> str | None:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    name = DICTIONARIES.get(lang, lang)
    return name if name in SUPPORTED_LANGUAGES else None


def folded(spelling: str) -> str:
    return unicodedata.normalize("NFC", spelling).casefold()


@functools.lru_cache(maxsize=2**17)
def _lemma(token: str, dictionary: str) -> str:
    import simplemma

    return simplemma.lemmatize(unicodedata.normalize("NFC", token), dictionary)


def lemma_of(form: str, lang: str) -> str:
    """Of a phrase, each word's. In a language without a dictionary, the form in lower case."""
    dictionary = dictionary_of(lang)
    if dictionary is None:
        return form.lower()
    # A capital may only start the sentence, so a form that is known without it is read without it.
    return TOKEN.sub(lambda token: _lemma(_as_listed(token[0], dictionary), dictionary), form)


def _as_listed(token: str, dictionary: str) -> str:
    keeps_capitals = dictionary in CAPITALISING or not is_known(token.lower(), dictionary)
    return token if keeps_capitals else token.lower()


@functools.lru_cache(maxsize=2**17)
def possible_lemmas(token: str, lang: str) -> frozenset[str]:
    """Folded. The token itself is one of them."""
    dictionary = dictionary_of(lang)
    spellings = {token, token.lower(), token.capitalize()} if dictionary else ()
    lemmas = {folded(token), *(folded(_lemma(spelling, dictionary)) for spelling in spellings)}
    if lang == "en" and folded(token) in ALSO_FORMS_OF:
        lemmas.add(ALSO_FORMS_OF[folded(token)])
    return frozenset(lemmas)


def is_form_of(token: str, word: str, lang: str) -> bool:
    """`word` is folded."""
    return word in possible_lemmas(token, lang)


def may_be_form_of(token: str, word: str, lang: str) -> bool:
    """On weaker evidence: a lemma's own lemma, as of a participle; a lemma in common; or a likely ending."""
    dictionary, lemmas, spelling = dictionary_of(lang), possible_lemmas(token, lang), folded(token)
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
