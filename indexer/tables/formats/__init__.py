"""One module for each file format. A module here is found by itself, and they are tried in alphabetical order.

A format that is a table has:

- `starts(cells, source) -> bool`: whether a row is its header or, without one, a data row;
- `read(table) -> Dataset`.

One that is not, such as a folder, has `opens(source) -> bool` and `read_whole(source) -> Dataset`.
"""
