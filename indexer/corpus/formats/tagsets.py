"""Telling a part of speech from a tag, in the common tag sets, and a lemma from a tagger's notation."""

import functools
import re
from collections.abc import Collection

from ctxsim.indexer.corpus.stream import ADJ, ADV, AUX, NOUN, OTHER, PROPN, VERB

# MULTEXT-East writes its tags as Ncmsn, and is told by that case.
MULTEXT = {PROPN: "Np", NOUN: "Nc", AUX: "V[aoc]", VERB: "Vm", ADJ: "A[fgspo]", ADV: "R[gr]"}
MULTEXT[OTHER] = "P[pdsxqrizg]|D[disqrg]|T[fid]|S[pgdani]|Sl$|C[cs]|M[cdlor]|Q[a-z]"
# Universal Dependencies, Penn, TreeTagger's English and French, Brown, CLAWS, and STTS. The first that fits holds.
TAGS = {
    PROPN: r"PROPN|NNPS?|NP[S$\d]*|NE|NAM",
    NOUN: r"NOUN|NN[S$TUOLB\d]*|NOM|N|SUBST",
    AUX: r"AUX|MD|VM[K\d]?|V[AM](FIN|INF|IMP|PP)",
    VERB: r"VERB?|V[BVHD][A-Z\d]{0,3}|V",
    ADJ: r"ADJ[AD]?|JJ[RSTK]?|AJ[0CS]",
    ADV: r"ADV|RB[RST]?|AV0|R[RLT][RT]?",
    # The same sets, in that order.
    OTHER: r"ADP|[CS]?CONJ|DET|INTJ|NUM|PART|PRON|PRT|PUNCT|SYM|X|SPACE"
    r"""|CC|CD|DT|EX|FW|IN(/THAT)?|LS|PDT|POS|PRP\$?|RP|TO|UH|W(DT|P[$SO]?|RB)|HYPH|[.,:;!?()"'`$#]+|-[LR]RB"""
    r"|SENT|PRO|KON|PUN|INT"
    r"|AB[LNX]|AP|BE[DZGMNR]{0,2}|DO[DZ]?|DT[ISX]|HV[DGNZ]?|OD|P[PN][A-Z$\d]{0,4}|QL"
    r"|APPGE|AT\d?|AV[PQ]|(CCB?|CS[ANTW]?|I[IFOW]|R[AG]|REX)\d*|CJ[CST]|[CO]RD|D[ABD][\dQRT]?|DPS|DT[0Q]|(EX|TO|XX|ZZ)\d?"
    r"|GE|ITJ|M[CF]\d?|PRF|PU[LQR]|RRQ|Y"
    r"|ART|APP(O|R|RART)|APZR|CARD|KO(US|UI|KOM)|P(D|I|ID|W|POS|REL)(S|AT|AV)|P(RO)?AV|PTK[A-Z]+|\$[.,(]",
}
# Brown has nn-tl. Where CLAWS cannot choose, it writes NN1-VVB, nn1_vv0 or nn1@, with the likelier tag first.
AFTER_A_TAG = re.compile(r"(?<=[\w$])[-+:|._;@%*].*")
UNKNOWN_LEMMAS = ("<unknown>", "_", "@card@", "@ord@", "--")


@functools.lru_cache(maxsize=4096)
def part_of_speech(tag: str) -> str:
    """Empty where there is no tag, or none that ctxsim knows."""
    bare = AFTER_A_TAG.sub("", tag.upper())
    known = next((name for name, pattern in TAGS.items() if re.fullmatch(pattern, bare)), "")
    if re.fullmatch(r"[A-Z][a-z][a-z\d-]*", tag) and bare not in (*TAGS, "PRON", "PART", "SUBST"):
        return next((name for name, start in MULTEXT.items() if re.match(start, tag)), known)
    return known


def known_share(tags: Collection[str]) -> float:
    """How many of these values are tags that ctxsim knows."""
    return sum(bool(part_of_speech(tag)) for tag in tags) / max(len(tags), 1)


def one_lemma(cell: str, form: str, tag: str) -> str:
    """Taggers write a placeholder where they do not know, and feeling|feel where they cannot choose.

    Then a verb is the lemma that differs from its form, and any other word the one that does not.
    """
    if "|" not in cell and ";" not in cell[1:-1]:
        return "" if cell in UNKNOWN_LEMMAS else cell
    is_verb = part_of_speech(tag) == VERB
    return min(re.split("[|;]", cell.strip("|")), key=lambda lemma: (lemma.lower() == form.lower()) == is_verb)
