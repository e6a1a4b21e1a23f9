"""Telling a part of speech from a tag, in the common tag sets."""

import functools
import re
from collections.abc import Collection

from ctxsim.indexer.corpus.stream import ADJ, ADV, AUX, NOUN, OTHER, PROPN, VERB

# MULTEXT-East writes its tags as Ncmsn, and is told by that case.
MULTEXT = {PROPN: "Np", NOUN: "Nc", AUX: "V[aoc]", VERB: "Vm", ADJ: "A[fgspo]", ADV: "R[gr]"}
# Universal Dependencies, Penn, TreeTagger's English and French, Brown, CLAWS, and STTS. The first that fits holds.
TAGS = {
    PROPN: r"PROPN|NNPS?|NP[S$\d]*|NE|NAM",
    NOUN: r"NOUN|NN[S$TUOLB\d]*|NOM|N",
    AUX: r"AUX|MD|VM\d?|V[AM](FIN|INF|IMP|PP)",
    VERB: r"VERB?|V[BVHD][A-Z\d]{0,3}|V",
    ADJ: r"ADJ[AD]?|JJ[RSTK]?|AJ[0CS]",
    ADV: r"ADV|RB[RST]?|AV0|R[RLT][RT]?",
}
FUNCTION_TAGS = re.compile(r"DET|ADP|PRON|PUNCT|[CS]CONJ|NUM|DT|IN|CC|CD|TO|PRP|PP[A-Z\d]*|AT\d?|ART|APPR|SENT|II|[.,]")


@functools.lru_cache(maxsize=4096)
def part_of_speech(tag: str) -> str:
    """Empty where there is no tag."""
    if tag in ("", "_"):
        return ""
    if re.fullmatch(r"[A-Z][a-z][a-z\d-]*", tag) and tag.upper() not in TAGS and tag not in ("Adj", "Adv", "Npl"):
        return next((name for name, start in MULTEXT.items() if re.match(start, tag)), OTHER)
    bare = re.split(r"(?<=.)[-+:|.]", tag.upper())[0]  # Brown has nn-tl, and CLAWS NN1-VVB.
    return next((name for name, pattern in TAGS.items() if re.fullmatch(pattern, bare)), OTHER)


def known_share(tags: Collection[str]) -> float:
    """How many of these values are tags that ctxsim knows."""
    known = (part_of_speech(tag) not in ("", OTHER) or FUNCTION_TAGS.fullmatch(tag.upper()) for tag in tags)
    return sum(map(bool, known)) / max(len(tags), 1)
