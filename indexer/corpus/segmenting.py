"""The words of scripts that have no spaces: by jieba for Chinese, by Sudachi for Japanese, and by ICU for Thai."""

import functools
import re
from collections.abc import Iterator
from typing import Any

import regex

from ctxsim.indexer.corpus.stream import ADJ, ADV, AUX, NOUN, OTHER, PROPN, VERB, Token

CHINESE = ("zh", "zho")
SEGMENTED = (*CHINESE, "ja", "th")
# jieba lists many phrases as words. These are parted, as treebanks part them: 一个 and 这种, 位于, and 自然资源.
COUNTED = re.compile(
    "(第?[〇零一二两三四五六七八九十百千万亿几数多半]+|[这那哪每某各]一?)"
    "([个位名件种次项座条张家所场份本只部辆台届批篇首段片块根支间艘架棵颗层套封起类群年月天周岁元])"
)
IDIOMS_AND_NAMES = ("i", "nr", "nrt", "nrfg", "ns")
# jieba's tags for numbers, pronouns, prepositions, conjunctions and particles. Its names include city and ocean.
CHINESE_GRAMMAR = "mrpcuy"
JAPANESE_TAGS = {"普通名詞": NOUN, "固有名詞": PROPN, "動詞": VERB, "形容詞": ADJ, "形状詞": ADJ, "副詞": ADV}
# Sudachi takes about 49,000 bytes at a time.
JAPANESE_PIECE = re.compile(r".{1,4000}(?:$|[、。\s])|.{1,4000}", re.DOTALL)
# Thai ends a sentence, but also a clause, with just a space. A piece ends at one once it is long enough.
THAI_SENTENCE = regex.compile(r".{150,}?(?<=\p{Thai}) (?=\p{Thai}.{50})|.+", regex.DOTALL)


def segmented(text: str, lang: str) -> list[Token]:
    """Only Japanese gets lemmas and parts of speech."""
    words = _chinese(text) if lang in CHINESE else _japanese(text) if lang == "ja" else _thai(text)
    end = 0
    return [Token(end, end := end + len(form), lemma, tag) for form, lemma, tag in words]


def simplified(text: str) -> str:
    """Chinese tools know simplified characters only. Those stand one for one, so offsets hold."""
    converted = _converter().convert(text)
    return converted if len(converted) == len(text) else text


@functools.cache
def _converter() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def _chinese(text: str) -> Iterator[tuple[str, str, str]]:
    import rjieba

    for word, tag in rjieba.tag(simplified(text), hmm=False):
        yield from _chinese_parts(word, tag)


@functools.lru_cache(maxsize=2**17)
def _chinese_parts(word: str, tag: str) -> list[tuple[str, str, str]]:
    import rjieba

    if tag[0] in "mrtq" and (counted := COUNTED.fullmatch(word)):
        return [(counted[1], "", OTHER), *_chinese(counted[2])]
    if tag == "v" and len(word) > 1 and word.endswith("于"):
        return [*_chinese(word[:-1]), *_chinese("于")]
    for cut in range(2, len(word) - 1) if tag not in IDIOMS_AND_NAMES else ():
        if rjieba.has_word(word[:cut]) and rjieba.has_word(word[cut:]):
            return [*_chinese(word[:cut]), *_chinese(word[cut:])]
    return [(word, "", OTHER if tag[0] in CHINESE_GRAMMAR else "")]


def _japanese(text: str) -> Iterator[tuple[str, str, str]]:
    may_be_helped = False
    for word in (word for piece in JAPANESE_PIECE.findall(text) for word in _sudachi().tokenize(piece)):
        form, lemma, (kind, subkind, detail, *_) = word.surface(), word.dictionary_form(), word.part_of_speech()
        tag = JAPANESE_TAGS.get(subkind) or JAPANESE_TAGS.get(kind, OTHER)
        # As いる is in 読んでいる, する in 勉強する, and よう in のように.
        is_auxiliary = (subkind == "非自立可能" and may_be_helped) or subkind == "助動詞語幹"
        yield form, lemma, AUX if is_auxiliary else tag
        may_be_helped = detail.startswith("サ変") or (form in ("て", "で") and subkind != "格助詞")


@functools.cache
def _sudachi() -> Any:
    import sudachipy

    return sudachipy.Dictionary(dict="core").tokenizer(mode="B")


def _thai(text: str) -> Iterator[tuple[str, str, str]]:
    from icu4py.breakers import WordBreaker

    return ((word, "", "") for word in WordBreaker(text, "th"))
