"""Small corpora, and reading them without a model."""

from pathlib import Path

from ctxsim.indexer.corpus.search import read_corpus
from ctxsim.indexer.tables.source import Source
from ctxsim.indexer.wordnet.lexicon import WordNet
from ctxsim.query.records.uses import marked
from ctxsim.query.store.origins import WordSearch


def write_corpus(texts, encoding="utf-8", newline="\n", folder="corpus"):
    for name, text in texts.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text, encoding, newline=newline)
    return Path(folder)


def read(path, *words, **options):
    asked = {name: options.pop(name) for name in WordSearch.__struct_fields__ if name in options}
    search = WordSearch(list(words or ([] if asked.get("all_words") else ["power", "win"])), **asked)
    source = Source(Path(path), "corpus", **options)
    return read_corpus(source, search, lambda done, total: None, lambda: WordNet("en").words_of)


def found(text, *words, name="a.txt", **options):
    """The uses in one file, each marked in its sentence."""
    return list(map(marked, read(write_corpus({name: text}) / name, *words, **options).uses))
