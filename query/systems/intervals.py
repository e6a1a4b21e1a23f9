"""Every metric that suits some predictions, with its interval."""

from ctxsim.query.store.database import Connection


def scores_query(source: str, resamples: str, is_ordinal: bool) -> str:
    """`source` names a table of predictions, and `resamples` is SQL. Neither is a user's text."""
    macros = ["alpha_of", "scores_of"] if is_ordinal else ["scores_of"]
    return " UNION ALL ".join(f"FROM {macro}('{source}', resamples := {resamples})" for macro in macros)


def has_ordinal_gold(connection: Connection, dataset: str) -> bool:
    return bool(connection.execute("FROM ctxsim_ordinal_datasets WHERE dataset = ?", [dataset]).fetchall())
