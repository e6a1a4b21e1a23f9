"""The labels that a user has given."""

from msgspec import Struct

# What a label may be given to. The last two are the entries of her dictionary.
USE, CLUSTER, SENSE, DEFINITION, EXAMPLE = KINDS = "use", "cluster", "sense", "definition", "example"
ENTRIES = DEFINITION, EXAMPLE


class Label(Struct, frozen=True, omit_defaults=True):
    """A cluster's number does not last, so its label is kept on the keys of some of its typical uses.

    `left`, `form` and `right` are the sentence of the key, or the example. An entry's `embedding` is by its `embedder`.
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

    @property
    def subject(self) -> tuple[str | None, ...]:
        """Equal for two labels of the same thing."""
        if self.key:
            return self.given_to, self.key
        if self.synset:
            return self.given_to, self.lemma, self.synset
        return self.given_to, self.lemma, self.label, self.definition, self.left, self.form, self.right

    @property
    def sentence(self) -> tuple[str, ...]:
        """Left, form and right with no spaces, so that spacing cannot make two sentences differ."""
        return tuple("".join((part or "").split()) for part in (self.left, self.form, self.right))


class Labels(Struct, frozen=True):
    """All of one data set's. Each change raises the `revision`."""

    revision: int = 0
    given: list[Label] = []
