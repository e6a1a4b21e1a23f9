"""Sense-tagged XML, as in Raganato et al. (2017). Each `instance` is a use. Tokens are joined by spaces."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from ctxsim.indexer.tables.columns import PARTS_OF_SPEECH
from ctxsim.indexer.tables.ratings import gold_file
from ctxsim.indexer.tables.source import Source
from ctxsim.indexer.tables.targets import use_at
from ctxsim.query.errors import InputError, bad_rows
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.uses import Use, Uses


def opens(source: Source) -> bool:
    return not source.path.is_dir() and source.path.suffix.lower() == ".xml"


def read_whole(source: Source) -> Dataset:
    try:
        corpus = ElementTree.fromstring(source.text(source.path).lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"{source.path} is not well-formed XML: {error}. Mend it there.") from error
    lang = source.language(stated=corpus.get("lang"))
    sentences = [(text, sentence) for text in corpus.iter("text") for sentence in text.iter("sentence")]
    found = (use for text, sentence in sentences for use in _uses(text, sentence, lang, source.path))
    uses = [use._replace(line=number) for number, use in enumerate(found, 1)]
    if not uses:
        raise InputError(f"{source.path} has no <instance> in a <sentence> of a <text>. Give sense-tagged XML.")
    path = gold_file(source)
    return Dataset(lang, Uses.of(_with_keys(uses, path, source) if path else uses), [])


def _uses(text: ElementTree.Element, sentence: ElementTree.Element, lang: str, path: Path) -> Iterator[Use]:
    forms = [(token.text or "").strip() for token in sentence]
    context, start = " ".join(forms), 0
    for token, form in zip(sentence, forms, strict=True):
        if token.tag == "instance":
            if not form:
                raise InputError(f"{path}: the instance '{token.get('id')}' is empty. Put its word in it.")
            pos = PARTS_OF_SPEECH.get(token.get("pos", "").lower(), "")
            use = use_at(context, (start, start + len(form)), token.get("lemma", ""), pos, lang)
            yield use._replace(id=token.get("id"), extra={"document": text.get("id", "")})
        start += len(form) + 1


def _with_keys(uses: list[Use], path: Path, source: Source) -> list[Use]:
    """The key file has a line for each instance: its id, and its right sense keys."""
    ids, keys, problems = {use.id for use in uses}, dict[str | None, list[str]](), []
    for number, line in enumerate(source.text(path).split("\n"), 1):
        if not line.strip():
            continue
        instance, *sense_keys = line.split()
        if instance not in ids or not sense_keys:
            problems.append(f"{path}, line {number}: this is no instance of {source.path} with its sense keys; mend it")
        keys.setdefault(instance, []).extend(sense_keys)
    if problems:
        raise bad_rows(problems)
    return [use._replace(gold_senses=keys.get(use.id)) for use in uses]
