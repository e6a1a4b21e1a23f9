"""Where a word is in a text: at its <b> or <strong> marks, or at one of its forms."""

import re
import unicodedata
from collections.abc import Callable
from difflib import SequenceMatcher
from functools import partial
from os.path import commonprefix

from ctxsim.indexer.lemmas import dictionary_of, folded, has_spaces, is_form_of, may_be_form_of
from ctxsim.indexer.tables.columns import BadRow
from ctxsim.query.records.targets import TOKEN
from ctxsim.query.records.uses import Span

TAG = re.compile(r"<(/?)(strong|b)\s*>", re.IGNORECASE)
BETWEEN_PARTS = re.compile(r"[\s\-\u2010\u2011'’_]+")
# Punctuation around a word that the user gave is no part of it.
PUNCTUATION = " \t\n\xa0.,;:!?'’‘\"“”()-_*"

# Whether a token of the text stands for one part of the word.
TokenTest = Callable[[str, str], bool]


def parse_marks(marked: str, column: str = "the text") -> tuple[str, list[Span]]:
    """The text without its marks, and the span of each target in it."""
    before, *parts = TAG.split(marked.strip())
    tags = list(zip(parts[::3], map(str.lower, parts[1::3]), parts[2::3], strict=True))
    text, spans = before, []
    while tags:
        closes, name, inside = tags.pop(0)
        if closes:
            raise BadRow(f"{column} has an extra </{name}>; delete it or add its <{name}>")
        if not tags or tags[0][:2] != ("/", name):
            raise BadRow(f"{column} has an unclosed <{name}>; end the target with </{name}>")
        after, target = tags.pop(0)[2], inside.strip()
        if not target:
            raise BadRow(f"{column} has an empty target; put the word between <{name}> and </{name}>")
        # SCWS pads its targets: `a <b> word </b> here`. Padding stays only where nothing else parts the words.
        if inside[0].isspace() and text and not text[-1].isspace():
            text += " "
        spans.append((len(text), len(text) + len(target)))
        text += target + (" " if inside[-1].isspace() and after and not after[0].isspace() else "") + after
    return text, spans


def _string_similarity(form: str, word: str) -> float:
    form, word = (unicodedata.normalize("NFC", spelling).casefold()[:100] for spelling in (form, word))
    # Inflection mostly changes endings, so a shared beginning counts on top of shared letters.
    beginning = len(commonprefix([form, word])) / max(len(word), 1)
    return SequenceMatcher(None, form, word).ratio() + beginning + (form == word)


def order_evidence(forms: list[str], words: list[str]) -> float:
    """Positive if the two marked forms look like the two words in order, and negative if they look swapped."""
    if forms != forms[::-1] and words in (forms, forms[::-1]):
        return 9 if words == forms else -9
    straight = _string_similarity(forms[0], words[0]) + _string_similarity(forms[1], words[1])
    return straight - _string_similarity(forms[1], words[0]) - _string_similarity(forms[0], words[1])


def is_between_parts(gap: str, word: str) -> bool:
    return gap in word or bool(BETWEEN_PARTS.fullmatch(gap))


def with_symbols(text: str, span: Span, word: str) -> Span | None:
    """The span of a word's letters, widened to its symbols, such as those of C++. None where the text lacks them."""
    before, *_, after = (symbols.strip(PUNCTUATION) for symbols in TOKEN.split(word))
    has_symbols = text.endswith(before, 0, span[0]) and text.startswith(after, span[1])
    return (span[0] - len(before), span[1] + len(after)) if has_symbols else None


def _spans(text: str, word: str, lang: str, matches: TokenTest) -> list[Span]:
    """The parts of a phrase must be adjacent."""
    parts = [folded(part, lang) for part in TOKEN.findall(word)]
    if not has_spaces(word) or not parts:
        return [found.span() for found in re.finditer(re.escape(word), text, re.IGNORECASE)]
    tokens, spans = list(TOKEN.finditer(text)), []
    for first in range(len(tokens) - len(parts) + 1):
        run = tokens[first : first + len(parts)]
        if all(matches(token[0], part) for token, part in zip(run, parts, strict=True)):
            gaps = (text[token.end() : following.start()] for token, following in zip(run, run[1:], strict=False))
            if all(is_between_parts(gap, word) for gap in gaps):
                spans.append(with_symbols(text, (run[0].start(), run[-1].end()), word))
    return [span for span in spans if span]


def spans_of_word(text: str, word: str, lang: str) -> list[Span]:
    """Where it stands, in any case, and in any inflection that the dictionary has."""
    return _spans(text, word, lang, partial(is_form_of, lang=lang))


def find_word(
    text: str, word: str, lang: str, column: str, form: str = "", taken: Span | None = None
) -> tuple[Span, bool]:
    """Its one span outside `taken`, and whether that is a guess. `form` is its spelling there, if the user gave it."""
    searches: list[tuple[str, TokenTest, bool]] = [
        (form, lambda token, part: folded(token, lang) == part, False),
        (word, partial(is_form_of, lang=lang), False),
        (word, partial(may_be_form_of, lang=lang), True),
    ]
    for wanted, matches, is_guess in searches:
        spans = _spans(text, wanted, lang, matches) if wanted else []
        spans = [(start, end) for start, end in spans if not taken or end <= taken[0] or start >= taken[1]]
        if len(spans) == 1:
            return spans[0], is_guess
        if spans:
            forms = ", ".join(f"'{text[start:end]}'" for start, end in spans[:4])
            fix = "mark the one meant <b>like this</b>"
            raise BadRow(f"'{wanted}' stands {len(spans)} times in {column} ({forms}); {fix}")
    cause = "" if dictionary_of(lang) else f", and ctxsim knows no inflections in '{lang}'"
    raise BadRow(f"no form of '{word}' is found in {column}{cause}; mark the target <b>like this</b>, or check --lang")
