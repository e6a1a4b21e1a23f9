"""What is known of a tagger's accuracy in a language."""

from typing import NamedTuple

from ctxsim.query.lexicon.inventory import WITHOUT_WIKTIONARY
from ctxsim.query.scoring.space import SenseSpace


class Measured(NamedTuple):
    """`right` and `first_sense` are percentages of the uses."""

    uses: int
    right: float
    first_sense: float


# By a shipped space's digest, and then the language. It is XLM-R's, and docs/results.md has the method.
MEASURED = {
    "577e8e5f39f16ea8b02b": {
        "it": Measured(767, 66.0, 53.6),
        "nl": Measured(913, 64.6, 54.8),
        "de": Measured(1000, 61.9, 57.6),
    },
}


def accuracy_note(space: SenseSpace, lang: str, wordnet: str | None) -> str:
    about, measured = space.about, MEASURED.get(space.name, {}).get(lang)
    if lang == "en":
        return (
            f"On {about.held_out_uses:,} held-out uses of ambiguous words in SemCor, with no part of speech given, "
            f"this tagger is right {about.accuracy:.0%} of the time, and the most frequent sense {about.baseline:.0%}."
        )
    if measured and wordnet != WITHOUT_WIKTIONARY:
        return (
            f"On {measured.uses:,} uses in short sentences in '{lang}', with a part of speech given, this tagger is "
            f"right {measured.right:.0f}% of the time, and the most frequent sense {measured.first_sense:.0f}%."
        )
    lacking = " without Wiktionary's senses" if measured else ""
    return (
        f"Accuracy in '{lang}' has not been measured{lacking}. The sense space was fitted in English, so these "
        "probabilities may be too high."
    )
