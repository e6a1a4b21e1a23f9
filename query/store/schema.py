"""Putting the tables, views and macros of sql/ into a database."""

import functools
import re
from importlib.resources import files

from ctxsim.query.store.database import Connection, connect_in_memory
from ctxsim.query.store.files import digest
from ctxsim.query.store.manifest import FORMAT_VERSION, Manifest
from ctxsim.query.store.manifest_file import to_json

# Each is `ctxsim_NAME` too. A user's table from before the view was added keeps the short name.
SHORT_NAMES = (
    *("uses", "slot_uses", "item_columns", "gold_senses", "gold_clusters", "gold_changes"),
    *("use_senses", "sense_taggers", "sense_answers", "sense_scores", "sense_calibration"),
    *("corpus_words", "corpus_sentences", "use_clusters", "clusters", "cluster_models", "headlines", "use_weights"),
    *("concordance", "given_labels", "use_labels", "label_scores", "label_recalls", "label_agreement"),
)
MARK = "Made by ctxsim."
MARKED = """
    SELECT name, kind FROM (
        SELECT database_name, view_name AS name, 'VIEW' AS kind, comment FROM duckdb_views()
        UNION ALL
        SELECT database_name, function_name, if(function_type = 'macro', 'MACRO', 'MACRO TABLE'), comment
        FROM duckdb_functions()
    )
    WHERE database_name = current_database() AND comment = ?
"""
SHORT_VIEWS = """
    SELECT view_name FROM duckdb_views()
    WHERE database_name = current_database() AND sql = format('CREATE VIEW {0} AS SELECT * FROM ctxsim_{0};', view_name)
"""


@functools.cache
def script(name: str) -> str:
    return files("ctxsim.sql").joinpath(name).read_text(encoding="utf-8")


def run_script(connection: Connection, name: str) -> None:
    connection.execute(script(name))


def view_scripts() -> list[str]:
    names = sorted(file.name for file in files("ctxsim.sql").iterdir() if re.fullmatch(r"\d.*\.sql", file.name))
    return list(map(script, names))


def defined_tables() -> list[str]:
    return re.findall(r"CREATE TABLE IF NOT EXISTS (\w+)", script("schema.sql"))


def defined_views_and_macros() -> dict[str, str]:
    """The kind of each, as DuckDB names it."""
    definition = r"CREATE OR REPLACE (VIEW|MACRO) (\w+)[^;]*?\sAS\s+(TABLE)?"
    found = re.findall(definition, "\n".join(view_scripts()))
    return {name: f"{kind} {table}".strip() for kind, name, table in found}


def format_of(connection: Connection) -> int | None:
    """None for a new database."""
    if not connection.sql("FROM duckdb_tables() WHERE table_name = 'ctxsim_meta'").fetchall():
        return None
    return int(connection.sql("SELECT format_version FROM ctxsim_meta").fetchall()[0][0])


def create_tables(connection: Connection) -> None:
    run_script(connection, "schema.sql")
    connection.execute("INSERT INTO ctxsim_meta VALUES (?, '', ?, '{}')", [FORMAT_VERSION, to_json(Manifest())])


@functools.cache
def _views_digest() -> str:
    return digest(view_scripts())


def views_are_current(connection: Connection) -> bool:
    return connection.sql("SELECT views FROM ctxsim_meta").fetchall() == [(_views_digest(),)]


def install_views(connection: Connection) -> None:
    marks = [f"COMMENT ON {kind} {name} IS '{MARK}';" for name, kind in defined_views_and_macros().items()]
    _drop_retired(connection)
    connection.execute("\n".join(["BEGIN;", *view_scripts(), *marks, "COMMIT;"]))
    _offer_short_names(connection, "VIEW")
    connection.execute("UPDATE ctxsim_meta SET views = ?", [_views_digest()])


def marked_views_and_macros(connection: Connection) -> dict[str, str]:
    """Those in the database that any version of ctxsim made, each with its kind."""
    return dict(connection.execute(MARKED, [MARK]).fetchall())


def _drop_retired(connection: Connection) -> None:
    current = defined_views_and_macros()
    for name, kind in marked_views_and_macros(connection).items():
        if name not in current:
            connection.execute(f'DROP {kind} "{name}"')
    for (name,) in connection.sql(SHORT_VIEWS).fetchall():
        if name not in SHORT_NAMES:
            connection.execute(f'DROP VIEW "{name}"')


def overlay_views(connection: Connection) -> None:
    """Give a read-only database from another version this version's views and macros, for this connection alone."""
    if not views_are_current(connection):
        connection.execute("\n".join(view_scripts()).replace("CREATE OR REPLACE ", "CREATE OR REPLACE TEMP "))
        _offer_short_names(connection, "TEMP VIEW")


def _offer_short_names(connection: Connection, kind: str) -> None:
    taken = {name.lower() for (name,) in connection.sql("SHOW TABLES").fetchall()}
    for name in SHORT_NAMES:
        if name not in taken:
            connection.execute(f"CREATE {kind} {name} AS FROM ctxsim_{name}")


def scratch_database() -> Connection:
    """An empty database in memory, with every view and macro."""
    connection = connect_in_memory()
    create_tables(connection)
    install_views(connection)
    return connection
