"""Language codes, and what the gloss template needs of each language."""

import re
from typing import NamedTuple

from ctxsim.query.errors import InputError


class Language(NamedTuple):
    omw: str
    copula: str


# The languages of the Open Multilingual Wordnet 1.4. A colon stands in where "X is Y" has no such simple form.
LANGUAGES = {
    "ar": Language("arb", ":"),
    "bg": Language("bul", "е"),
    "ca": Language("cat", "és"),
    "da": Language("dan", "er"),
    "el": Language("ell", "είναι"),
    "en": Language("eng", "is"),
    "es": Language("spa", "es"),
    "eu": Language("eus", ":"),
    "fi": Language("fin", "on"),
    "fr": Language("fra", "est"),
    "gl": Language("glg", "é"),
    "he": Language("heb", ":"),
    "hr": Language("hrv", "je"),
    "id": Language("ind", "adalah"),
    "is": Language("isl", "er"),
    "it": Language("ita", "è"),
    "ja": Language("jpn", "は"),
    "lt": Language("lit", "yra"),
    "ms": Language("zsm", "ialah"),
    "nb": Language("nob", "er"),
    "nl": Language("nld", "is"),
    "nn": Language("nno", "er"),
    "pl": Language("pol", "to"),
    "pt": Language("por", "é"),
    "ro": Language("ron", "este"),
    "sk": Language("slk", "je"),
    "sl": Language("slv", "je"),
    "sq": Language("als", "është"),
    "sv": Language("swe", "är"),
    "th": Language("tha", "คือ"),
    "zh": Language("cmn", "是"),
}
# The languages that have 2,000 senses or more from Wiktionary alone, in the Extended OMW, with their codes there.
ONLY_IN_WIKTIONARY = {
    **{"be": "bel", "bs": "hbs", "cs": "ces", "cy": "cym", "de": "deu", "eo": "epo", "et": "est", "fa": "fas"},
    **{"fo": "fao", "ga": "gle", "gd": "gla", "hi": "hin", "hu": "hun", "hy": "hye", "ka": "kat", "km": "khm"},
    **{"ko": "kor", "ku": "kur", "la": "lat", "lv": "lav", "mk": "mkd", "no": "nob", "ru": "rus", "sr": "hbs"},
    **{"sw": "swa", "te": "tel", "tr": "tur", "uk": "ukr", "ur": "urd", "vi": "vie"},
}
# Those whose words can be tagged with senses.
TAGGED = LANGUAGES.keys() | ONLY_IN_WIKTIONARY.keys()
# As the end of a file's name the other codes are more often words ("with_id") than languages.
IN_FILE_NAMES = LANGUAGES.keys() - {"id", "is", "ms"} | {
    *("cs", "de", "et", "fa", "hi", "hu", "ko", "lv", "ru", "sr", "tr", "uk", "vi")
}


def language_code(given: str) -> str:
    """Two, as in de-en, are those of the left and the right texts."""
    codes = str(given).strip().lower().split("-")
    # In en-US and pt-BR the second part is a country.
    if (
        len(codes) > 2
        or not all(re.fullmatch(r"[a-z]{2,3}", code) for code in codes)
        or re.search(r"-[A-Z]", str(given))
    ):
        raise InputError(f"'{given}' is not a language code. Give two or three letters, such as --lang hr.")
    short = {language.omw: code for code, language in LANGUAGES.items()}
    return "-".join(dict.fromkeys(short.get(code, code) for code in codes))


def languages_of_sides(lang: str) -> tuple[str, str]:
    codes = lang.split("-")
    return codes[0], codes[-1]


def language_in_name(name: str) -> str | None:
    suffix = name.rpartition("_")[2].lower() if "_" in name else ""
    return suffix if suffix in IN_FILE_NAMES else None
