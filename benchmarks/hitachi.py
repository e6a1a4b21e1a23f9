"""Rebuilds the tables on Hitachi's system in docs/results.md. The index is kept."""

import argparse
from pathlib import Path

from benchmarks.common import LANGUAGES, SUBTASKS, XLM_R, cosimlex, figure, interval, write_tables
from ctxsim.indexer import build
from ctxsim.query import Index
from ctxsim.query.arguments import Row

PUBLISHED = {"en": (0.749, 0.695), "hr": (0.681, 0.616), "sl": (0.654, 0.514), "fi": (0.574, 0.335)}
MULTILINGUAL = ("hr", "sl", "fi")
# The paper rounds to three places.
SAME_FIGURE = 0.0015


def build_everything(folder: str) -> Index:
    build([cosimlex(lang) for lang in LANGUAGES], index=folder, systems="hitachi", allow_missing=True, senses=0)
    return build([cosimlex(lang) for lang in MULTILINGUAL], index=folder, models=XLM_R, senses=0)


def reproduction(index: Index) -> list[Row]:
    rows = []
    for lang, published in PUBLISHED.items():
        query = "FROM system_scores WHERE system = 'hitachi' AND dataset = ?"
        scores = {score["metric"]: score for score in index.sql(query, [f"cosimlex_{lang}"]).to_dicts()}
        measured = [scores[metric] for metric in SUBTASKS]
        gaps = [ours["value"] - theirs for ours, theirs in zip(measured, published, strict=True)]
        rows.append(
            {
                "": LANGUAGES[lang],
                "protocol": measured[0]["protocol"],
                "measured": " / ".join(map(interval, measured)),
                "published": " / ".join(map(figure, published)),
                "difference": " / ".join(figure(gap, signed=True) for gap in gaps),
            }
        )
    return rows


def layer_search(index: Index) -> list[Row]:
    """For each published figure, the layers of the paper's two multilingual models that give it."""
    query = """
        SELECT model, layer, value FROM leaderboard
        WHERE dataset = ? AND metric = ? AND method = 'cosine' AND value IS NOT NULL ORDER BY abs(value - ?)
    """
    rows = []
    for lang in MULTILINGUAL:
        for metric, published in zip(SUBTASKS, PUBLISHED[lang], strict=True):
            layers = index.sql(query, [f"cosimlex_{lang}", metric, published]).fetchall()
            named = [f"{Path(model).name} {layer} ({figure(value)})" for model, layer, value in layers]
            matches = sum(abs(value - published) < SAME_FIGURE for _, _, value in layers)
            rows.append(
                {
                    "": f"{LANGUAGES[lang]}, {metric}",
                    "published": figure(published),
                    "layers that give it": ", ".join(named[:matches]) or f"none; nearest is {named[0]}",
                }
            )
    return rows


def voting(index: Index) -> list[Row]:
    query = "FROM vote_sweep('cosimlex_en', methods := ['cosine']) WHERE metric LIKE 'subtask%' ORDER BY ALL"
    rows: dict[str, Row] = {}
    for r, f, _, value, _ in index.sql(query).fetchall():
        row, column = rows.setdefault(f, {"F": f}), f"R = {r:.0f}"
        row[column] = f"{row[column]} / {figure(value)}" if column in row else figure(value)
    return list(rows.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--index", default="ctxsim-results/hitachi")
    index = build_everything(parser.parse_args().index)
    write_tables({"hitachi": reproduction(index), "hitachi layers": layer_search(index), "voting": voting(index)})


if __name__ == "__main__":
    main()
