"""The running text of TEI's elements, without what an editor or a printer added."""

import re
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from ctxsim.indexer.corpus.formats.tagsets import one_lemma, part_of_speech
from ctxsim.indexer.corpus.stream import OMITTED, OTHER, ListedToken, Passage, sentence_of

NOT_THE_TEXT = re.compile(
    "teiHeader|note|fw|del|figDesc|desc|speaker|wit|witDetail|index|metamark|interp|spanGrp|linkGrp|fs|facsimile|rt"
)
# Any other element leaves its sentence whole.
BLOCKS = re.compile(
    r"p|s|ab|u|sp|head|lg|div\d?|item|cell|stage|trailer|opener|closer|text|salute|signed|dateline|byline|addrLine"
    "|epigraph|argument|titlePart|docImprint|castItem"
)
SPEECHES = ("u", "sp")
# A stage direction in these would cut a sentence, or count as the speaker's words.
SPOKEN = ("sp", "u", "p", "s", "ab", "lg", "l")
ALTERNATIVES = {"choice": ("corr", "reg", "expan"), "app": ("lem", "rdg", "rdgGrp"), "rdgGrp": ("lem", "rdg")}
# XML cannot hold the first two.
JOINED, GAP, LINE_END = "\0", "\1", "\r"
# It counts as a letter, so the rest of the word is not taken for another.
LOST_LETTERS = "＿"

Piece = str | ListedToken


def blocks(texts: list[Element]) -> Iterator[tuple[Element | None, list[Piece]]]:
    """Each with the speech that it is part of."""
    block: list[Piece] = []
    speeches: list[Element | None] = [None]
    for piece in _walk(texts, has_tokens=True):
        if not isinstance(piece, Element):
            block.append(piece)
            continue
        yield speeches[-1], block
        block = []
        if piece is speeches[-1]:
            speeches.pop()
        elif piece.tag in SPEECHES and (piece.attrib or piece.find("speaker") is not None):
            speeches.append(piece)


def _walk(nodes: Iterable[Element | str], has_tokens: bool) -> Iterator[Piece | Element]:
    """Text, tokens, and each block's element as it opens and closes. It does not recurse, for XML may nest deeply."""
    stack: list[tuple[Element | None, Iterator[Element | str]]] = [(None, iter(nodes))]
    sentences = 0
    while stack:
        if (node := next(stack[-1][1], None)) is None:
            if (closed := stack.pop()[0]) is not None:
                sentences -= closed.tag == "s"
                yield closed
        elif isinstance(node, str):
            yield node
        elif has_tokens and node.tag in ("w", "pc"):
            yield from _token(node)
        elif not NOT_THE_TEXT.fullmatch(node.tag):
            if is_block := has_tokens and not sentences and bool(BLOCKS.fullmatch(node.tag)):
                sentences += node.tag == "s"
                yield node
            stack.append((node if is_block else None, iter(_content(node))))


def _content(element: Element) -> list[Element | str]:
    tag = element.tag
    if tag in ALTERNATIVES and len(element):
        return [next((child for name in ALTERNATIVES[tag] for child in element.findall(name)), element[0])]
    if tag in ("lb", "pb", "cb"):
        return [JOINED if element.get("break") == "no" else LINE_END]
    if tag == "gap":
        is_long = re.search("word|line|page", element.get("unit", "") + element.get("extent", ""))
        return [f" {GAP} " if is_long else GAP]
    if tag == "subst":
        return list(element)
    edge = " " if tag in ("l", "space") or BLOCKS.fullmatch(tag) else ""
    content: list[Element | str] = [edge, element.text or ""]
    for child in element:
        content += [" " if child.tag == "stage" and tag in SPOKEN else child, child.tail or ""]
    return [*content, edge]


def _token(element: Element) -> Iterator[Piece]:
    form = _text(map(str, _walk(_content(element), has_tokens=False)))
    universal = re.search(r"UPosTag=(\w+)", element.get("msd", ""))
    tag = OTHER if element.tag == "pc" else part_of_speech(universal[1] if universal else element.get("pos", ""))
    if form:
        has_space = False if element.get("join") in ("right", "both") else None
        yield from [JOINED] * (element.get("join") in ("left", "both"))
        yield ListedToken(form, one_lemma(element.get("lemma", ""), form, tag), tag, has_space)


def _text(pieces: Iterable[str]) -> str:
    """A hyphen before a line break keeps that break, by which normalising knows to join the word."""
    text = re.sub(rf"-?\s*{JOINED}\s*", "", "".join(pieces))
    text = re.sub(rf"(?<=\w){GAP}+|{GAP}+(?=\w)", LOST_LETTERS, text).replace(GAP, OMITTED)
    lines = re.split(rf"(?<=[^\W\d][-¬⸗])\s*{LINE_END}\s*(?=[^\W\d])", text)
    return "\n".join(" ".join(line.split()) for line in lines)


def passage_of(block: list[Piece]) -> Passage | None:
    """None if it has no text. Where most words are elements, the spaces between those mean nothing."""
    listed = [piece for piece in block if isinstance(piece, ListedToken)]
    is_tagged = any(token.lemma or token.tag not in ("", OTHER) for token in listed)
    text = _text(piece if isinstance(piece, str) else piece.form for piece in block)
    if not text.replace(OMITTED, "").strip():
        return None
    if not is_tagged and len(listed) <= sum(len(piece.split()) for piece in block if isinstance(piece, str)):
        return Passage(0, text)
    tokens: list[ListedToken] = []
    for piece in block:
        if isinstance(piece, ListedToken):
            tokens.append(piece)
        elif piece == JOINED and tokens:
            tokens[-1] = tokens[-1]._replace(has_space=False)
        elif piece.strip():
            tokens += map(ListedToken, _text([piece]).split())
    sentence = sentence_of(0, tokens)
    return sentence if is_tagged else Passage(0, sentence.text)
