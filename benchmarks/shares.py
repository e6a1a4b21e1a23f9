"""The shares of WordNet's senses against people's, on Senseval: as they come, and after 30 random checks."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.stats import binomtest

from benchmarks.common import STATISTICS, percent, run_parts
from benchmarks.null_change import significant
from benchmarks.senseval import GOLD_OF, SYNSETS, by_word, sample, whole
from ctxsim.indexer import label
from ctxsim.query import Index
from ctxsim.query.arguments import Row

Words = dict[str, list[Row]]

DRAWS, CHECKS, PERIODS = 5, 30, 5
FEWEST_OF_A_SENSE = 100
STAGES = {"unchecked": "before", "after 30 checks": "after"}
CHECKED_SIZE, CHECKED_DRAWS, SKEWED_DRAWS, HARD_DRAWS = 1500, 20, 4, 8


def drawn(rows: list[Row], count: int, chance: np.random.Generator) -> list[Row]:
    """In their order."""
    return [rows[position] for position in np.sort(chance.permutation(len(rows))[:count])]


def skewed(words: Words, size: int, chance: np.random.Generator) -> Iterator[list[list[Row]]]:
    """For each sense that has enough uses, a sample in which it has 90%. Those of different words come together."""
    of_words = []
    for rows in words.values():
        of_words.append([])
        for gold, count in sorted(Counter(row["gold"] for row in rows).items()):
            if count >= FEWEST_OF_A_SENSE:
                own = drawn([row for row in rows if row["gold"] == gold], size * 9 // 10, chance)
                others = drawn([row for row in rows if row["gold"] != gold], len(own) // 9, chance)
                of_words[-1].append(sorted(own + others, key=lambda row: row["key"]))
    return ([one for one in together if one] for together in zip_longest(*of_words))


def mostly_missed(rows: list[Row], chance: np.random.Generator) -> list[Row]:
    """The uses that the tagger gets wrong, and half as many others."""
    missed = [row for row in rows if GOLD_OF.get(row["sense"]) != row["gold"]]
    others = drawn([row for row in rows if GOLD_OF.get(row["sense"]) == row["gold"]], len(missed) // 2, chance)
    return sorted(missed + others, key=lambda row: row["key"])


def misplaced(index: Path, samples: list[list[Row]]) -> Iterator[tuple[float, float]]:
    """For each sample, the share of its uses that the shares put under a wrong sense, and the share tagged rightly."""
    with sample(index, [row for rows in samples for row in rows], "gold") as copy:
        shares, listed = by_word(Index(copy).change(by=None, shares=True)), by_word(Index(copy).concordance())
    for lemma, rows in listed.items():
        gaps = defaultdict(float, {gold: -n / len(rows) for gold, n in Counter(row["gold"] for row in rows).items()})
        for row in shares[lemma]:
            gaps[GOLD_OF.get(row["sense"])] += row["share"]
        yield sum(map(abs, gaps.values())) / 2, fmean(GOLD_OF.get(row["sense"]) == row["gold"] for row in rows)


def unchecked(folder: Path) -> dict[str, list[Row]]:
    index, words = whole(folder)
    chance, rows = np.random.default_rng(0), []
    kinds = {
        "300 uses of each word": [[drawn(own, 300, chance) for own in words.values()] for _ in range(DRAWS)],
        "the same, where one sense has 90%": list(skewed(words, 300, chance)),
        "30 uses of each word": [[drawn(own, 30, chance) for own in words.values()] for _ in range(DRAWS)],
        "all 15,000 uses": [list(words.values())],
    }
    for name, builds in kinds.items():
        wrong, right = zip(*(one for samples in builds for one in misplaced(index, samples)), strict=True)
        rows.append(
            {"": name, "samples": len(wrong), "under a wrong sense": percent(fmean(wrong))}
            | {"at worst": percent(max(wrong)), "tagged rightly": percent(fmean(right))}
        )
    return {"shares": rows}


def with_groups(rows: list[Row], chance: np.random.Generator) -> list[Row]:
    """Each sense and cluster has its own mix of the periods.

    The halves of `sureness` have the same senses in the same shares, but one has the uses that the tagger doubts. In
    `shift` the commonest sense rises by up to 33 points.
    """
    mixes = defaultdict(lambda: chance.dirichlet([0.7] * PERIODS))
    golds = Counter(row["gold"] for row in rows)
    middles = {gold: np.median([row["probability"] for row in rows if row["gold"] == gold]) for gold in golds}
    [(commonest, count)] = golds.most_common(1)
    share = count / len(rows)
    late = {True: 0.5 + min(1 / 12 / share, 0.4), False: 0.5 - min(1 / 12 / (1 - share), 0.4)}
    return [
        row
        | {"period": f"p{chance.choice(PERIODS, p=mixes[row['gold'], row['cluster']])}"}
        | {"sureness": "ab"[int(row["probability"] > middles[row["gold"]])]}
        | {"shift": "ab"[int(chance.random() < late[row["gold"] == commonest])]}
        for row in rows
    ]


def after_checks(index: Path, samples: list[list[Row]], chance: np.random.Generator) -> Iterator[Row]:
    """A row for each sample. Its checks name each of Senseval's senses by its first synset."""
    uses = [row for rows in samples for row in with_groups(rows, chance)]
    with sample(index, uses, "period", "sureness", "shift") as copy:
        opened = Index(copy)
        # As a column of the index, the gold would be taken for the unit of evidence.
        gold_of = {row["key"]: row["gold"] for row in uses}
        tagged = by_word([row | {"gold": gold_of[row["key"]]} for row in opened.concordance()])
        before = {by: by_word(opened.change(by=by)) for by in ("sureness", "shift")}
        sheet = [row | {"gold": gold_of[row["key"]]} for row in opened.concordance(to_check=CHECKS)]
        label([row | {"label": SYNSETS[row["gold"]][0]} for row in sheet], index=copy)
        after = {by: by_word(opened.change(by=by)) for by in before}
        shares = {by: by_word(opened.change(by=by, shares=True)) for by in (None, "period")}
    for lemma, rows in tagged.items():
        yield {
            "right": fmean(GOLD_OF.get(row["sense"]) == row["gold"] for row in rows),
            "intervals": {by: list(_intervals(shares[by][lemma], rows, by_word(sheet)[lemma], by)) for by in shares},
            "before": {by: before[by][lemma][0]["senses_p"] for by in before},
            "after": {by: after[by][lemma][0]["senses_p"] for by in after},
        }


def _intervals(shares: list[Row], uses: list[Row], checks: list[Row], by: str | None) -> Iterator[Row]:
    """Of every sense that people found in a group. It has no `widths` if ctxsim has no row for it."""
    found = {(row["group"], row["sense"]): row for row in shares if row["ci_low"] is not None}
    for group in {row["group"] for row in shares}:
        own, checked = ([row["gold"] for row in rows if not by or row[by] == group] for rows in (uses, checks))
        for gold, count in Counter(own).items():
            row, true = found.get((group, SYNSETS[gold][0])), count / len(own)
            alone = binomtest(checked.count(gold), len(checked)).proportion_ci(method="wilson") if checked else (0, 1)
            yield {
                "covers": bool(row) and row["ci_low"] - 1e-9 <= true <= row["ci_high"] + 1e-9,
                "share": count / len(uses),
                "widths": row and (row["ci_high"] - row["ci_low"], alone[1] - alone[0]),
            }


def checked(folder: Path) -> dict[str, list[Row]]:
    """Each draw leaves out the sentences that the earlier ones checked, so that it gets other checks."""
    index, words = whole(folder)
    chance, trials = np.random.default_rng(0), []
    for draw in range(CHECKED_DRAWS):
        rests = [rows[draw * CHECKS :] for rows in words.values()]
        samples = [rows[:CHECKS] + drawn(rows[CHECKS:], CHECKED_SIZE - CHECKS, chance) for rows in rests]
        trials += after_checks(index, samples, chance)
    unusual = [(samples, SKEWED_DRAWS) for samples in skewed(words, CHECKED_SIZE, chance)]
    for samples, draws in [([mostly_missed(rows, chance) for rows in words.values()], HARD_DRAWS), *unusual]:
        for draw in range(draws):
            trials += after_checks(index, [rows[draw * CHECKS :] for rows in samples if len(rows) > 400], chance)
    kinds = {"80% or more": (0.8, 2), "50% to 80%": (0.5, 0.8), "under 50%": (0, 0.5)}
    coverage = []
    for name, (low, high) in kinds.items():
        own = [trial for trial in trials if low <= trial["right"] < high]
        for by, groups in ((None, "one"), ("period", PERIODS)):
            senses = [sense for trial in own for sense in trial["intervals"][by]]
            intervals = [sense for sense in senses if sense["widths"]]
            width, alone = np.mean([interval["widths"] for interval in intervals], axis=0)
            unseen = sum(sense["share"] for sense in senses if not sense["widths"]) / len(own)
            coverage.append(
                {"The tagger is right": name, "samples": len(own), "groups": groups}
                | {"covers": f"{percent(fmean(one['covers'] for one in intervals))}% of {len(intervals):,}"}
                | {"mean width": percent(width), "of the checks alone": percent(alone)}
                | {"uses in senses with no row": f"{percent(unseen)}%"}
            )
    tests = [
        {"": name} | {stage: significant([trial[key] for trial in trials], by) for stage, key in STAGES.items()}
        for name, by in (("the same shares", "sureness"), ("one sense rises", "shift"))
    ]
    return {"checked shares": coverage, "checked tests": tests}


if __name__ == "__main__":
    run_parts(__doc__, {"unchecked": unchecked, "checked": checked}, STATISTICS)
