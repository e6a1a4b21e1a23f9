"""Targets marked <strong>…</strong> or <b>…</b>."""

import re
import unicodedata
from difflib import SequenceMatcher
from os.path import commonprefix

from ctxsim.indexer.readers.cells import BadRow
from ctxsim.query.records.uses import Span

TAG = re.compile(r"<(/?)(strong|b)\s*>", re.IGNORECASE)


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


def _likeness(form: str, word: str) -> float:
    form, word = (unicodedata.normalize("NFC", spelling).casefold()[:100] for spelling in (form, word))
    # Inflection mostly changes endings, so a shared beginning counts on top of shared letters.
    beginning = len(commonprefix([form, word])) / max(len(word), 1)
    return SequenceMatcher(None, form, word).ratio() + beginning + (form == word)


def order_evidence(forms: list[str], words: list[str]) -> float:
    """Positive if the two marked forms look like the two words in order, and negative if they look swapped."""
    if forms != forms[::-1] and words in (forms, forms[::-1]):
        return 9 if words == forms else -9
    straight = _likeness(forms[0], words[0]) + _likeness(forms[1], words[1])
    return straight - _likeness(forms[1], words[0]) - _likeness(forms[0], words[1])
