"""`ctxsim senses TEXT`: the senses of one marked word, through a temporary index."""

from pathlib import Path

from ctxsim.indexer.building.options import BuildOptions
from ctxsim.indexer.lexicon.downloads import open_or_download
from ctxsim.indexer.readers.spans import SpanChecks
from ctxsim.indexer.readers.targets import single_use
from ctxsim.indexer.scratch_index import NAME, refusing_bad_text, scratch_index, typed_record
from ctxsim.query.arguments import PathName, Row
from ctxsim.query.errors import InputError
from ctxsim.query.inspection.senses import accuracy_note, senses_of_uses
from ctxsim.query.languages import language_code
from ctxsim.query.records import Dataset
from ctxsim.query.systems.recipes import usual_tagger


def senses(
    text: str,
    *,
    lemma: str | None = None,
    pos: str | None = None,
    lang: str = "en",
    model: str | None = None,
    top: int | None = None,
    wordnet: PathName | None = None,
    device: str = "auto",
) -> list[Row]:
    """The senses of the word that is marked <b>like this</b>, or else of `lemma`, the likeliest first."""
    lang, folder = language_code(lang), Path(wordnet) if wordnet else None
    with refusing_bad_text("find the senses"):
        record = typed_record({"context": text, "word": lemma or "", "pos": pos or ""})
        use = single_use(record, "", lang, SpanChecks())
    open_or_download(lang, folder)  # Refuses a language that has none, before a model is loaded.
    model = model or usual_tagger(lang)
    options = BuildOptions(models=[model], k=1, wordnet=folder, device=device)
    with scratch_index(Dataset(lang, [use], []), options) as snapshot:
        if not accuracy_note(snapshot, NAME):
            raise InputError(f"{model} has no sense space. Make one with `ctxsim space fit --model {model}`.")
        rows = senses_of_uses(snapshot, NAME, top)
    return [{key: row[key] for key in row if key not in ("use_id", "id")} for row in rows if row["synset"]]
