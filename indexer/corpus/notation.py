"""A word without the marks that treebanks and schoolbooks add to it."""

import re
import unicodedata
from itertools import takewhile

from ctxsim.indexer.corpus.stream import ADJ, AUX, VERB
from ctxsim.indexer.lemmas import folded

# Marks of stress and of vowels, which most texts leave out.
OPTIONAL_MARKS = {
    **dict.fromkeys(("ru", "uk", "be", "bg"), re.compile("[\u0300\u0301]")),
    **dict.fromkeys(("ar", "fa", "ur"), re.compile("[\u064b-\u0652\u0670\u0640]")),
    "he": re.compile("[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7]"),
}
# Russian print mostly has е for ё. These would then be other words.
ONLY_WITH_YO = ("нёбо", "падёж", "всё", "совершённый")
# As in bank_1, bank#2, sum1, bank², and Prague's stát-1_^(státní_útvar).
HOMONYM_NUMBER = re.compile(r"(?<=[^\W\d]{2})[-_#.]*\(?[\d¹²³⁴]{1,2}\)?$|(?<=[^\W\d])[-_#]\d$")
COMMENT = re.compile(r"(?<=.)(_[\^:;,]|`\d).*")
BOUNDARY = re.compile(r"([#_=|+])")
KOREAN_VERB_SUFFIXES = ("하", "되", "시키", "당하", "스럽", "롭", "답", "거리")
KOREAN_ENDINGS = re.compile(
    "(이|가|은|는|ㄴ|을|를|ㄹ|의|에|에서|에게|에게서|한테|께|께서|으?로(서|써|부터)?|와|과|하고|이?랑|도|만|까지|부터|보다|처럼"
    "|마다|조차|마저|밖에|뿐|대로|만큼|같이|이?나|이?라도|이?든지?|이?란|이?라고?|이?라는|이?며|이?야|이?다|들|엔|[ㄱ-ㅎ].*)"
)


def unmarked(spelling: str, lang: str) -> str:
    if not (marks := OPTIONAL_MARKS.get(lang)):
        return spelling
    return unicodedata.normalize("NFC", marks.sub("", unicodedata.normalize("NFD", spelling)))


def key_of(spelling: str, lang: str) -> str:
    """What the ways of writing one word have in common."""
    key = unmarked(folded(spelling, lang), lang)
    return key.replace("ё", "е") if lang == "ru" and key not in ONLY_WITH_YO else key


def plain_lemma(lemma: str, form: str, tag: str, lang: str) -> str:
    """A file's lemma as a dictionary has it. A mark that the form has too is part of the word, as in C# and MP3."""
    if lemma.isalpha() or lemma == form:
        return lemma
    bare = COMMENT.sub("", unmarked(lemma, lang)).strip("|")
    if not any(map(str.isdigit, form)):
        bare = HOMONYM_NUMBER.sub("", bare)
    if lang == "ko":
        return _korean_lemma(bare.split("+"), tag) or lemma
    word, *rest = BOUNDARY.split(bare)
    for mark, part in zip(rest[::2], rest[1::2], strict=True):
        following = form[len(word) :][:1] if form.lower().startswith(word.lower()) else ""
        if mark in form:
            word += mark + part
        elif following in ("-", " "):
            word += following + part
        elif lang in ("fi", "et") or following == part[:1].lower() or (mark not in "|+" and lang != "fa"):
            word += part.lower() if word else part
        else:  # The others are alternatives, as in Recht|Rechte, or words that lean on this one.
            break
    return word or lemma


def _korean_lemma(morphemes: list[str], tag: str) -> str:
    """학교+에 is of 학교, and 공부+하+였+다 of 공부하다."""
    first, *rest = morphemes
    if rest and tag in (VERB, ADJ, AUX) and rest[0] != "이":
        return "".join([first, *takewhile(KOREAN_VERB_SUFFIXES.__contains__, rest), "다"])
    return "".join([first, *takewhile(lambda part: not KOREAN_ENDINGS.fullmatch(part), rest)])
