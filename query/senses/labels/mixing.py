"""Labels of the user's own, beside WordNet's senses or the clusters."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable

from ctxsim.query.arguments import SYNSET
from ctxsim.query.errors import some_of
from ctxsim.query.records.labels import ENTRIES, USE, Label

log = logging.getLogger(__name__)

CLUSTER_NAME = re.compile("cluster [0-9]+")
MIXED = (
    "%s has a named sense or cluster, or a synset as a label, so each use starts from its sense or cluster. Your other "
    "labels (%s) only correct that, and reach far fewer uses than they would alone. Give those names to the senses or "
    "clusters that they stand for too. Or, to go by your sentences alone, give the label - to what is named."
)


def warn_of_mixing(before: Iterable[Label], after: Iterable[Label]) -> None:
    """Once for each word: at the change that turns its own labels into corrections."""
    known = _mere_corrections(before)
    for lemma, names in _mere_corrections(after).items():
        if lemma not in known:
            log.warning(MIXED, lemma, some_of(sorted(names), 5))


def _mere_corrections(labels: Iterable[Label]) -> dict[str, set[str]]:
    """For each word that starts from senses or clusters, the names that only sentences have.

    A word with a dictionary is not among them, since what is left unnamed there goes by the dictionary.
    """
    named, of_sentences, with_dictionary = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set), set()
    for label in labels:
        if label.given_to in ENTRIES:
            with_dictionary.add(label.lemma)
        elif label.given_to != USE or SYNSET.fullmatch(label.label):
            named[label.lemma].add(label.label)
        elif not CLUSTER_NAME.fullmatch(label.label):
            of_sentences[label.lemma].add(label.label)
    return {
        lemma: rest for lemma in sorted(named.keys() - with_dictionary) if (rest := of_sentences[lemma] - named[lemma])
    }
