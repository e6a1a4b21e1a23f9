"""A build of English CoSimLex with BERT-base, and the commands that follow it, each timed as a whole process."""

import statistics
import tempfile
from pathlib import Path

from benchmarks.common import BERT, command, cosimlex, seconds, write_timings
from ctxsim.query import Index

REPEATS = 5
THREE_METHODS = ("--method", "cosine", "--method", "sense-mean-k3", "--method", "sense-concat-k3")
MORE_METHODS = [f"{prefix}sense-concat-k{k}" for prefix in ("", "std-") for k in (1, 2, 4, 5)]
BEST_FIVE = "FROM leaderboard WHERE metric = 'subtask2' ORDER BY value DESC LIMIT 5"
VOTE = "WITH v AS (FROM cv_vote('cosimlex_en')) FROM metrics('v')"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        where, build = ("--index", Path(scratch, "index")), ("index", "build", cosimlex("en"), "--model", BERT)
        times = {"index build": seconds(command, *build, *where)}

        def time(label: str, *arguments: object) -> None:
            times[label] = statistics.median(seconds(command, *arguments, *where) for _ in range(REPEATS))

        time("the same build again", *build)
        time("score, 13 layers and three methods", "score", *THREE_METHODS)
        time("sql, the five best measures", "sql", BEST_FIVE)
        time("export --system auxbert", "export", "--system", "auxbert", "--out", Path(scratch, "out"))
        index = Index(where[1])
        index.score(MORE_METHODS)
        [(measures,)] = index.sql("SELECT count(*) FROM measures").fetchall()
        time(f"sql, a cross-validated vote over {measures} measures", "sql", VOTE)
        time("vote, the same with intervals", "vote")
    write_timings({"queries": [{"Command": label, "Seconds": f"{time:.1f}"} for label, time in times.items()]})


if __name__ == "__main__":
    main()
