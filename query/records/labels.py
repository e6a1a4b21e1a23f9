"""The labels that a user has given."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

# What a label may be given to. The last two are the entries of her dictionary.
USE, CLUSTER, SENSE, DEFINITION, EXAMPLE = KINDS = "use", "cluster", "sense", "definition", "example"
ENTRIES = DEFINITION, EXAMPLE
# The annotator whose label ends a dispute.
SETTLED = "settled"
# What a use counts as if it is far from all that has a label.
LIKE_NONE = "(like none)"


class Label(Struct, frozen=True, omit_defaults=True):
    """A cluster's number does not last, so its label is kept on the keys of some of its typical uses.

    `left`, `form` and `right` are the sentence of the key, or the example. An entry's `embedding` is by its `embedder`.
    Only a use's label has an `annotator`, and a `sheet`: a digest of the name of the file or column that gave it.
    """

    lemma: str
    label: str
    given_to: str = USE
    key: str | None = None
    left: str | None = None
    form: str | None = None
    right: str | None = None
    synset: str | None = None
    definition: str | None = None
    embedder: str | None = None
    embedding: list[float] | None = None
    annotator: str | None = None
    sheet: str | None = None

    @property
    def subject(self) -> tuple[str | None, ...]:
        """Equal for two labels that one annotator gives to the same thing."""
        if self.key:
            return self.given_to, self.key, self.annotator
        if self.synset:
            return self.given_to, self.lemma, self.synset
        return self.given_to, self.lemma, self.label, self.definition, self.left, self.form, self.right

    @property
    def sentence(self) -> tuple[str, ...]:
        """Left, form and right with no spaces, so that spacing cannot make two sentences differ."""
        return tuple("".join((part or "").split()) for part in (self.left, self.form, self.right))


class Replaced(Struct, frozen=True, omit_defaults=True):
    """A label that a use had, by which an old sheet is known. It is "-" where that had been taken back."""

    lemma: str
    key: str
    label: str
    annotator: str | None = None
    sheet: str | None = None


class Labels(Struct, frozen=True):
    """All of one data set's. Each change raises the `revision`."""

    revision: int = 0
    given: list[Label] = []
    replaced: list[Replaced] = []


def agreed(labels: Iterable[Label]) -> dict[str, str | None]:
    """By key, the label that counts for each labelled sentence. It is None while annotators disagree."""
    by_key = defaultdict[str, dict[str | None, str]](dict)
    for given in labels:
        if given.given_to == USE and given.key:
            by_key[given.key][given.annotator] = given.label
    return {
        key: of_annotators.get(SETTLED) or (names.pop() if len(names := set(of_annotators.values())) == 1 else None)
        for key, of_annotators in by_key.items()
    }


def given_names(labels: Iterable[Label], clusters: dict[str, int]) -> dict[str, str]:
    """What one word's senses and clusters have been called. `clusters` has each key's."""
    return {
        given.synset or f"cluster {clusters.get(given.key or '')}": given.label
        for given in labels
        if given.given_to in (SENSE, CLUSTER)
    }
