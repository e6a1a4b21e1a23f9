"""What stands in running text and is no language: entities, tags, links, addresses and redactions."""

import html
import re
from collections.abc import Iterable, Iterator

from ctxsim.indexer.corpus.stream import OMITTED, Passage

# Every pattern below has one of these. Looking for each is many times faster than a regular expression.
SIGNS = (*"/@&<>[█《［", "www.")
ENTITY = re.compile(r"&(?:amp;)*(#?\w+;)")
HTML_BLOCKS = "p|h[1-6]?|div|blockquote|pre|[ou]l|li|table|t[rdh]|hr"
HTML_INLINE = "a|b|i|u|em|strong|span|font|sup|sub|small|code|img"
ATTRIBUTES = r"(?:\s+[\w-]+=[^<>]*)?\s*/?"
BLOCK_TAG = re.compile(rf"</?(?:{HTML_BLOCKS}){ATTRIBUTES}>|<br ?/?>\s*<br ?/?>", re.IGNORECASE)
# Chinese and Japanese put no space after an address.
REST_OF_URL = r"""(?:[^\s<>"\u3000-\u9fff\uff00-\uffef]*[^\s<>"'.,;:!?)\]”’»\u3000-\u9fff\uff00-\uffef])?"""
DOMAINS = ("com", "org", "net", "gov", "edu", "co", "ly")
ADDRESS = rf"""
    (?: (?<![A-Za-z0-9@.+_-]) (?:
        (?:https?://|ftp://|www\.(?=\w)|[a-z0-9.-]+\.(?:{"|".join(DOMAINS)})/){REST_OF_URL}
        | [A-Za-z0-9.+_-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{{2,}}
        | (?<![\w/])/?[ru]/[A-Za-z0-9_-]{{3,}}
        | (?<![^\W\u3000-\u9fff])(?:RT\ )?@!?[A-Za-z_][A-Za-z0-9_]*:?
    ) | @(?:\ @){{2,}} | █+ | \[(?i:deleted|removed|redacted)\] )
"""
ADDRESS_SIGNS = ("://", "www.", *(f".{domain}/" for domain in DOMAINS), "r/", "u/", "@", "█", "ed]", "ED]")
# Markdown's pictures and links.
LINK = r"""(?:!\[[^][]*|\[([^][]*))\]\((?=[^\s()]*[/.#])(?:[^\s()]|\([^\s()]*\))+(?: "[^"]*")?\)"""
# Aozora Bunko's readings and notes. Chinese has the same brackets around titles.
RUBY = r"｜([^｜《]+)《[^《》]*》|(?<=[\u3400-\u9fff々］])《[ぁ-ヿ／＼″]+》|［＃[^［］]*］"
# Each is tried only on a text that has one of its signs.
REPLACEMENTS = [
    ("<", re.compile(r"<br ?/?>", re.IGNORECASE), " "),
    ("<", re.compile(rf"</?(?:{HTML_INLINE}){ATTRIBUTES}>|<!--[^<>]*-->", re.IGNORECASE), ""),
    (("](",), re.compile(LINK), r"\1"),
    (">", re.compile(r"^[> ]+"), ""),
    (ADDRESS_SIGNS, re.compile(rf"{ADDRESS}(?:\ {ADDRESS})*", re.VERBOSE), OMITTED),
    ("《［", re.compile(RUBY), r"\1"),
]
# Markdown's front matter and fenced code.
NOT_PROSE = re.compile(r"\A---\n\w+:.*?^---$|^```.*?^```", re.MULTILINE | re.DOTALL)


def without_markup(passages: Iterable[Passage]) -> Iterator[Passage]:
    """An address or a redaction leaves a mark, since the words around it are no neighbours."""
    for passage in passages:
        if not any(map(passage.text.__contains__, SIGNS)):
            yield passage
            continue
        decoded = ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]}"), passage.text)
        for text in BLOCK_TAG.split(decoded):
            cleaned = text
            for signs, pattern, replacement in REPLACEMENTS:
                if any(map(cleaned.__contains__, signs)):
                    cleaned = pattern.sub(replacement, cleaned)
            if cleaned.replace(OMITTED, "").strip():
                yield passage._replace(text=(re.sub("  +", " ", cleaned) if cleaned != text else text).strip())


def without_code(markdown: Iterable[str]) -> list[str]:
    """Lines keep their numbers."""
    return NOT_PROSE.sub(lambda found: "\n" * found[0].count("\n"), "".join(markdown)).split("\n")
