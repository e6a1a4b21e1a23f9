"""The schema, views and macros of results.duckdb, as SQL files."""
