"""One module for each family of methods. A module here is found by itself, and has `BASES: dict[str, Base]`."""
