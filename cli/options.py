"""Options that several commands share, and those whose text has to be parsed. The others stand in their command."""

import re
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from ctxsim.query.errors import InputError


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    markdown = "markdown"
    latex = "latex"

    @property
    def is_for_people(self) -> bool:
        """Programs get every column as it is, and people a choice of them."""
        return self not in (Format.csv, Format.json)


Rare = partial(Option, rich_help_panel="Rarely needed")

IndexPath = Annotated[
    Path | None,
    Option("--index", envvar="CTXSIM_INDEX", show_default="./ctxsim-index", metavar="DIR", help="The index's folder."),
]
Output = Annotated[Format, Option("--format", metavar="FORMAT", help="table, csv, json, markdown or latex.")]
Dataset = Annotated[str | None, Option("--dataset", help="A data set; needed where the index has several.")]
Datasets = Annotated[list[str] | None, Option("--dataset", help="Only this data set. Repeatable.")]
Model = Annotated[str | None, Option("--model", help="A model, as it was named in the build.")]
Models = Annotated[list[str] | None, Option("--model", help="Only this model. Repeatable.")]
Layer = Annotated[int | None, Option("--layer", show_default="the last", help="A layer; 0 has not seen the context.")]
Method = Annotated[str | None, Option("--method", help="A method, such as cosine or sense-mean-k3.")]
Methods = Annotated[list[str] | None, Option("--method", help="A method, such as sense-mean-k3. Repeatable.")]
System = Annotated[str | None, Option("--system", help="best, learned, auxbert, hitachi, baseline, or a .toml file.")]
Systems = Annotated[
    list[str] | None, Option("--system", help="best, learned, auxbert, hitachi, baseline, or a .toml file. Repeatable.")
]
Dev = Annotated[
    list[str] | None, Rare("--dev", help="The data set whose gold tunes the system; one for each language.")
]
AllowMissing = Annotated[bool, Rare("--allow-missing", help="Run a system without the models that it lacks.")]
Metrics = Annotated[
    list[str] | None, Option(show_default="the data set's headline", help="Score by this metric. Repeatable.")
]
Words = Annotated[list[str] | None, Option(help="Only this word. Repeatable.")]
TaggingModel = Annotated[str | None, Rare(show_default="best's", help="A model that has a sense space.")]
Lang = Annotated[
    str | None,
    Option(
        "--lang", show_default="from a suffix such as _hr, else en", help="The language, unless the file states it."
    ),
]
Encoding = Annotated[str | None, Rare("--encoding", help="The files' text encoding, where the guess is wrong.")]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="NAME=THEIRS",
        help='Your header for a column, as context1="Sentence A" or text=body. Repeatable; several sim are averaged.',
    ),
]
Senses = Annotated[
    int | None,
    Rare("--senses", metavar="K", show_default="5", help="WordNet senses for each word; 0 needs no WordNet."),
]
WordNet = Annotated[
    Path | None, Rare("--wordnet", envvar="CTXSIM_WORDNET", metavar="DIR", help="A WordNet or nltk_data folder.")
]
Device = Annotated[str, Rare("--device", help="auto, cpu, mps, cuda or cuda:N.")]
Marks = Annotated[
    str | None,
    Rare(help="For a --model that reads its target between marks, as '<t> </t>'. '' turns them off."),
]
Prefix = Annotated[str | None, Rare(help="Text that the --model reads before every context, as '. '.")]
Precision = Annotated[
    str,
    Rare(
        "--precision",
        help="auto (float16 on CUDA; on a CPU int8 for corpora, else float32), float32, float16, bfloat16 or int8.",
    ),
]
TrustRemoteCode = Annotated[bool, Rare("--trust-remote-code", help="Let a model run its own code.")]
Period = Annotated[
    int | None,
    Option(
        metavar="YEARS",
        show_default="none, or round ones for shares",
        help="Cut the years into periods of this length.",
    ),
]
Splits = Annotated[list[int] | None, Option("--split", metavar="YEAR", help="Begin a period here. Repeatable.")]
Groups = Annotated[list[str] | None, Option("--group", help="Only this group. Repeatable.")]
Documents = Annotated[
    str | None,
    Rare(
        metavar="COLUMN",
        show_default="the coarsest that keeps to one group",
        help="The unit of evidence: uses that share this count as one piece.",
    ),
]
Within = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN",
        show_default="the year, unless the groups are time",
        help="Hold this column fixed. Repeatable; none holds none.",
    ),
]
Where = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN=VALUE",
        help="Only these uses, as cluster=2 or year=1900..1950. Repeatable, also for one column.",
    ),
]
Without = Annotated[list[str] | None, Option(metavar="PHRASE", help="Leave out uses inside this phrase. Repeatable.")]
EachPair = Annotated[
    bool, Option("--each-pair", help="A row for each two groups, or neighbouring periods, in place of one a word.")
]
MinUses = Annotated[int, Rare(metavar="N", help="A group with fewer uses of a word gets no score.")]
Labels = Annotated[bool, Option("--labels", help="Go by your own labels, in place of WordNet's senses.")]
Pos = Annotated[
    str | None, Rare("--pos", help="Of two words with one spelling, only this: n, v, a, r, or none for the untagged.")
]


def parse_columns(given: list[str] | None) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for option in given or ():
        name, _, theirs = option.partition("=")
        if not theirs.strip():
            raise InputError(f"--column is '{option}'. Give NAME=THEIRS, such as context1=\"Sentence A\".")
        columns.setdefault(name, []).append(theirs)
    return columns


def parse_layers(given: str | None) -> list[int] | None:
    if given is None:
        return None
    parts = [re.fullmatch(r"\s*([0-9]{1,3})(?:\s*-\s*([0-9]{1,3}))?\s*", part) for part in given.split(",")]
    spans = [range(int(part[1]), int(part[2] or part[1]) + 1) if part else range(0) for part in parts]
    if not all(spans):
        raise InputError(f"--layers is '{given}'. Give numbers and rising ranges, such as 0,9-12.")
    return [layer for span in spans for layer in span]
