"""`ctxsim change` and `ctxsim profile`"""

from functools import partial
from itertools import groupby
from typing import Annotated

from typer import Option

from ctxsim import query
from ctxsim.cli import options as shared
from ctxsim.cli.options import Format
from ctxsim.cli.output import log, progress_bars, show, show_parts, without_notes
from ctxsim.query.arguments import Row, parse_where
from ctxsim.query.errors import NOTICE
from ctxsim.query.output.formatting import (
    HOW_TO_CHECK,
    UNCHECKED,
    gain_columns,
    how_compared,
    ranking_table,
    readable,
    with_gains,
)

SHOWN = ("lemma", "pos", "group1", "group2", "change", "p", "p_adjusted", "n1", "n2", "ci_low", "ci_high", "reason")
SHOWN_AT_TOP = ("lemma", "pos", "group1", "group2", "change", "p_adjusted", "n1", "n2")
# With --labels, these stand in for the measure of the vectors.
OF_LABELS = {"change": "senses", "p": "senses_p", "p_adjusted": "senses_p_adjusted", "reason": "senses_reason"}
SHOWN_IF_FILLED = ("pos", "flag", "reason", "senses_reason", "model")
SHARES_SHOWN = (
    *("lemma", "pos", "group", "sense", "label", "cluster", "share", "ci_low", "ci_high", "count", "per_million"),
    *("n", "documents", "checked", "definition", "model"),
)
PROFILE_SHOWN = ("group", "share", "ci_low", "ci_high", "count", "per_million", "collocates", "nearest_words")
USUAL_TOP = 50


def change(
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="The column that groups the uses, such as year. --shares needs none.")
    ] = None,
    dataset: shared.Dataset = None,
    period: shared.Period = None,
    split: shared.Splits = None,
    group: shared.Groups = None,
    word: shared.Words = None,
    documents: shared.Documents = None,
    within: shared.Within = None,
    where: shared.Where = None,
    without: shared.Without = None,
    each_pair: shared.EachPair = False,
    min_uses: shared.MinUses = 5,
    top: Annotated[
        int | None,
        Option(
            metavar="N",
            show_default="50 in a table of all words",
            help="Only the first N words, with the senses and neighbours that each gained and lost.",
        ),
    ] = None,
    labels: shared.Labels = False,
    shares: Annotated[
        bool, Option("--shares", help="Instead: each sense's or label's share, count and rate in each group.")
    ] = False,
    clusters: Annotated[bool, Option("--clusters", help="With --shares: those of the clusters.")] = False,
    pos: shared.Pos = None,
    sort: Annotated[
        str | None, Option(metavar="ORDER", show_default="rank", help="rank, word, change, p, when or uses.")
    ] = None,
    reverse: Annotated[bool, shared.Rare("--reverse", help="Turn the order round.")] = False,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """Rank words by how their meaning differs across time or groups.

    Each word gets a p-value and, in a series, the date of its change if that
    is significant. The groups may be years, genres or speakers.

    Example: ctxsim change --dataset speeches --by year
    """
    opened = query.Index(index)
    is_cut = top is None and output.is_for_people and not (word or labels or shares) and _has_all_words(opened, dataset)
    if is_cut:
        top = USUAL_TOP
    ask = partial(
        opened.change,
        dataset,
        by=by,
        period=period,
        splits=split or (),
        groups=group or (),
        words=word or (),
        documents=documents,
        where=parse_where(where),
        without=without or (),
        min_uses=min_uses,
        labels=labels,
        pos=pos,
    )
    with progress_bars() as progress:
        ranked = partial(ask, within=within, each_pair=each_pair, top=top, sort=sort, reverse=reverse)
        rows = ranked(shares=shares, clusters=clusters, progress=progress)
    if is_cut and len(rows) == top:
        log.log(NOTICE, "These are the first %d words. --top N gives more.", top)
    if not output.is_for_people:
        show(rows, output)
        return
    if rows:
        log.log(NOTICE, "%s", how_compared(rows[0]))
    if shares:
        show(_shares_for_people(rows), output)
    # Shares hold nothing fixed, so they cannot take the options that say what is.
    elif labels and not (top or within or (rows[0]["within_column"] and (period or split))):
        with without_notes():
            of_labels = ask(shares=True)
        show_parts({"change": _for_people(rows, False, labels), "shares": _shares_for_people(of_labels)}, output)
    else:
        show(_for_people(rows, bool(top), labels), output)


def profile(
    word: Annotated[str, Option(help="The word, in its dictionary form.")],
    by: Annotated[str | None, Option(metavar="COLUMN", help="The column that groups the uses, such as year.")] = None,
    dataset: shared.Dataset = None,
    period: shared.Period = None,
    split: shared.Splits = None,
    group: shared.Groups = None,
    where: shared.Where = None,
    without: shared.Without = None,
    documents: shared.Documents = None,
    pos: shared.Pos = None,
    senses: Annotated[bool, shared.Rare("--senses", help="Go by WordNet's senses, even if it has labels.")] = False,
    labels: shared.Labels = False,
    clusters: Annotated[bool, Option("--clusters", help="Go by the clusters.")] = False,
    index: shared.IndexPath = None,
    output: shared.Output = Format.table,
) -> None:
    """Tell one word's story, sense by sense.

    Each sense gets its share and rate in each group, its first sure use,
    typical examples, collocates and the words that are nearest to it.

    Example: ctxsim profile --word energy --by year
    """
    rows = query.Index(index).profile(
        dataset,
        word=word,
        by=by,
        period=period,
        splits=split or (),
        groups=group or (),
        documents=documents,
        where=parse_where(where),
        without=without or (),
        pos=pos,
        senses=senses,
        labels=labels,
        clusters=clusters,
    )
    if not output.is_for_people or not rows:
        show(rows, output)
        return
    log.log(NOTICE, "%s", how_compared(rows[0]))
    if any(row["checked"] == UNCHECKED for row in rows):
        log.warning("%s", HOW_TO_CHECK)
    if any(row["is_sampled"] for row in rows):
        log.log(NOTICE, "The index has a sample of its uses, so the corpus may have earlier ones than these.")
    for heading, of_sense in groupby([row for row in rows if row["listed_share"]], _heading):
        _show_sense(heading, list(of_sense), output)
    if nearest := {(row["pos"], row["group"]): row for row in rows if row["nearest_to_word"]}:
        print("The whole word\n")
        show(_filled(list(nearest.values()), ("pos", "group", "nearest_to_word")), output)
    log.info("--format csv adds more examples, each group's first use, and the values of logDice.")


def _heading(row: Row) -> str:
    name = row.get("sense") or row.get("label") or row["cluster"]
    return readable(": ".join(filter(None, [f"{name} ({row['pos']})" if row["pos"] else name, row.get("definition")])))


def _show_sense(heading: str, rows: list[Row], output: Format) -> None:
    print(f"{heading}\n")
    show(_filled([row | {"count": round(row["count"])} for row in rows], PROFILE_SHOWN), output)
    first = next((row for row in rows if row["is_earliest"]), None)
    commonest = max(rows, key=lambda row: row["count"])
    print()
    if (date := rows[0]["tagged_from"]) and not (first and first["first_date"] == date):
        print(readable(f"It has less sure uses from {date}."), end="\n\n")
    for title, text, source in [
        *([("First sure use", first["first_use"], first["first_source"])] if first else []),
        *zip(["Typical"], commonest["examples"], commonest["example_sources"], strict=False),
    ]:
        print(readable(f"{title}: {text} [{source}]"), end="\n\n")


def _filled(rows: list[Row], columns: tuple[str, ...]) -> list[Row]:
    filled = [key for key in columns if any(row.get(key) not in (None, []) for row in rows)]
    return [{key: row[key] for key in filled} for row in rows]


def _shares_for_people(rows: list[Row]) -> list[Row]:
    if any(row["checked"] == UNCHECKED for row in rows):
        log.warning("%s", HOW_TO_CHECK)
    log.info("--format csv adds the intervals of the counts and rates.")
    return _filled([row | {"count": round(row["count"])} for row in rows], SHARES_SHOWN)


def _has_all_words(index: query.Index, dataset: str | None) -> bool:
    return any(row.get("words") == "all" and dataset in (None, row["dataset"]) for row in index.info())


def _for_people(rows: list[Row], is_top: bool, by_labels: bool) -> list[Row]:
    shown, is_time = list(SHOWN), any(row.get("is_time") for row in rows)
    if is_top:
        rows, shown = list(map(with_gains, rows)), [*SHOWN_AT_TOP, *gain_columns(is_time), "flag", "reason"]
    if by_labels:
        # A word with too few uses has no measure at all, and only `reason` says so.
        rows = [
            row | {"senses_reason": row["senses_reason"] or (None if row["senses"] is not None else row["reason"])}
            for row in rows
        ]
        shown = [OF_LABELS.get(key, key) for key in shown if key not in ("ci_low", "ci_high")] + ["checked"]
    columns = [key for key in [*shown, "model"] if key not in SHOWN_IF_FILLED or any(row.get(key) for row in rows)]
    if not is_top:
        log.info("--top N adds what the first words gained and lost, and --format csv the other measures.")
    elif not rows:
        log.warning("No word has enough uses in two groups. --format csv gives each one's reason.")
    elif len({(row["group1"], row["group2"]) for row in rows}) == 1 and not rows[0]["changed_at_low"]:
        wording = "From %s to %s." if is_time else "group1 is %s, and group2 is %s."
        log.log(NOTICE, f"{wording} --format csv gives every word.", rows[0]["group1"], rows[0]["group2"])
        columns = [key for key in columns if key not in ("group1", "group2")]
    return ranking_table(rows, columns, by_labels)
