"""The tagger against sense-tagged text: the five Senseval and SemEval sets of Raganato et al. (2017)."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.common import data_file, interval, percent
from ctxsim.indexer import build
from ctxsim.query import Index
from ctxsim.query.arguments import Row

GIVEN = {"ALL": "lemma and part of speech", "bare": "neither"}
ROWS = {"all five sets": "true", "held out: without SemEval-2007": "id NOT LIKE 'semeval2007%'"}
ANSWERS = "SELECT sense_answers.* FROM sense_answers JOIN uses USING (dataset, use_id) WHERE dataset = ? AND {rows}"


def build_senses(folder: Path) -> Index | None:
    if not (tagged := data_file("wsd/ALL.data.xml")):
        return None
    corpus, bare = ElementTree.parse(tagged), folder / "bare.data.xml"
    for token in corpus.iter("instance"):
        del token.attrib["lemma"], token.attrib["pos"]
    corpus.write(bare, encoding="utf-8")
    shutil.copyfile(tagged.with_name("ALL.gold.key.txt"), folder / "bare.gold.key.txt")
    for name, file in (("ALL", tagged), ("bare", bare)):
        # The tagger does not read the lower layers.
        index = build(file, index=folder / "senses", name=name, systems="best", layers=range(7, 13))
    return index


def accuracy(index: Index) -> list[Row]:
    rows = []
    for dataset, given in GIVEN.items():
        for label, condition in ROWS.items():
            answers = f"WITH answers AS ({ANSWERS.format(rows=condition)})"
            tagger, baseline = index.sql(f"{answers} FROM sense_f1('answers')", [dataset]).to_dicts()
            confident = "SELECT count(*), avg(is_right::INTEGER) FROM answers WHERE probability >= 0.9"
            [(count, right)] = index.sql(f"{answers} {confident}", [dataset]).fetchall()
            rows.append(
                {
                    "given": given,
                    "rows": label,
                    "uses": tagger["n"],
                    "F1": interval(tagger | {"value": tagger["f1"]}, percent),
                    "first sense": percent(baseline["f1"]),
                    "given p ≥ .9": f"{count / tagger['n']:.0%}",
                    "of those, right": f"{right:.1%}",
                }
            )
    return rows


def calibration(index: Index) -> list[Row]:
    rows = {dataset: {"given": given} for dataset, given in GIVEN.items()}
    query = """
        SELECT dataset, greatest(at_least, 0.3) AS lowest, sum(n * accuracy) / sum(n) FROM sense_calibration
        GROUP BY ALL ORDER BY ALL
    """
    for dataset, lowest, right in index.sql(query).fetchall():
        column = "under .4" if lowest < 0.4 else f"from {lowest:.1f}".replace("0.", ".")
        rows[dataset][column] = f"{right:.0%}"
    return list(rows.values())
