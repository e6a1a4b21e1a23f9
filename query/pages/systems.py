"""The section on systems, beside the scores that the task's teams published."""

import tomllib
from importlib.resources import files

from ctxsim.query.arguments import Row
from ctxsim.query.figures import pair_charts
from ctxsim.query.figures.drawing import Figure
from ctxsim.query.output.formatting import Bold, readable
from ctxsim.query.pages.parts import ReportTable, Section, without_empty_columns
from ctxsim.query.similarity.metrics import IN_SAMPLE, NO_GOLD
from ctxsim.query.store.database import Connection, fetch_rows
from ctxsim.query.store.reading import Snapshot

SCORES = """
    SELECT dataset, system, metric, value, ci_low, ci_high, protocol, note
    FROM system_scores JOIN ctxsim_headlines USING (dataset, metric) ORDER BY dataset, metric, value DESC
"""
MEANINGS = {
    "subtask1": "Subtask 1 is the uncentered Pearson correlation of the change between two contexts.",
    "subtask2": "Subtask 2 is the harmonic mean of Pearson and Spearman.",
    "accuracy": "Accuracy takes its threshold from the other half of the items.",
    "alpha": "Alpha is Krippendorff's for ordinal labels, with thresholds from the other half of the items.",
}
SIGNS = {"cross-validated": "†", "development set": "‡", IN_SAMPLE: "§"}

WINNER = "winner"
FINGERPRINTS = """
    SELECT dataset, md5(string_agg(item_key, '' ORDER BY item_key)) FROM items
    WHERE dataset NOT IN (SELECT dataset FROM slots WHERE gold IS NULL) GROUP BY dataset
"""


def systems(snapshot: Snapshot, datasets: list[str]) -> Section:
    published = published_scores(snapshot.connection)
    rows = [row for row in fetch_rows(snapshot.connection, SCORES) if row["dataset"] in datasets]
    meanings = [meaning for metric, meaning in MEANINGS.items() if any(row["metric"] == metric for row in rows)]
    section = Section("Systems", " ".join(["Bars are 95% intervals, from resampling word pairs.", *meanings]))
    for row in rows:
        row["published"] = published.get((row["dataset"], row["system"], row["metric"]))
        row["winner"] = published.get((row["dataset"], WINNER, row["metric"]))
        row["note"] = row.pop("note")  # Last, for it is the widest.
    if not (drawn := [row for row in rows if row["value"] is not None]):
        return section
    signs = [
        f"{sign} {protocol}" for protocol, sign in SIGNS.items() if any(row["protocol"] == protocol for row in rows)
    ]
    caption = "; ".join(["Each data set's usual metric, with the best in bold", *signs])
    section.summary = ReportTable("systems", caption, _across(drawn))
    labelled = [row | {"system": f"{row['dataset']}: {row['system']} ({row['protocol']})"} for row in drawn]
    method = "Each system's score, with its 95% interval"
    section.figures.append(Figure("systems", "Systems, with intervals", pair_charts.intervals(labelled), method))
    section.tables.append(ReportTable("system-intervals", "Intervals and notes", without_empty_columns(rows)))
    return section


def _across(scores: list[Row]) -> list[Row]:
    """Systems down, and data sets across. An in-sample score is never the best."""
    columns: dict[str, list[Row]] = {}
    for score in scores:
        columns.setdefault(f"{score['dataset']}, {score['metric']}", []).append(score)
    empty: Row = dict.fromkeys(columns)
    table = {name: {"system": name} | empty for name in sorted({score["system"] for score in scores})}
    for column, of_column in columns.items():
        best = max((round(score["value"], 3) for score in of_column if score["protocol"] != IN_SAMPLE), default=None)
        for score in of_column:
            cell = readable(score["value"]) + ("" if score["protocol"] == NO_GOLD else SIGNS[score["protocol"]])
            is_best = round(score["value"], 3) == best and score["protocol"] != IN_SAMPLE
            table[score["system"]][column] = Bold(cell) if is_best else cell
    winners = {
        column: readable(of_column[0]["winner"]) for column, of_column in columns.items() if of_column[0]["winner"]
    }
    return [*table.values(), *([{"system": "the task's winner"} | empty | winners] if winners else [])]


def published_scores(connection: Connection) -> dict[tuple[str, str, str], float]:
    """By data set, system and metric, for the data sets that are a public one, whole and with all its gold."""
    known = tomllib.loads((files(__package__) / "published.toml").read_text(encoding="utf-8"))
    by_fingerprint = {entry["fingerprint"]: entry["scores"] for entry in known.values()}
    return {
        (dataset, system, metric): value
        for dataset, fingerprint in connection.sql(FINGERPRINTS).fetchall()
        for system, scores in by_fingerprint.get(fingerprint, {}).items()
        for metric, value in scores.items()
    }
