"""One module for each file format. A module here is found by itself, and has:

- `starts(cells) -> bool`: whether a row is the format's header or, without one, a data row;
- `read(table, gold) -> Dataset`: `gold` is the user's separate gold file, if any.
"""
