"""Run as a program, with some version of duckdb alone on its path: answers a JSON list of queries on a database."""

import json
import sys

import duckdb


def answer(database, query):
    try:
        with duckdb.connect(database, read_only=True) as connection:
            connection.execute("SET enable_progress_bar = false")  # It would go to stdout.
            result = connection.execute(query)
            return {"columns": [name for name, *_ in result.description], "rows": result.fetchall()}
    except duckdb.Error as error:
        return {"error": str(error)}


if __name__ == "__main__":
    answers = {query: answer(sys.argv[1], query) for query in json.load(sys.stdin)}
    json.dump({"version": duckdb.__version__, "answers": answers}, sys.stdout)
