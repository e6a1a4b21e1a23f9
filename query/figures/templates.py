"""A package's templates, which escape all that is put into them."""

import functools
from typing import Any

import jinja2


@functools.cache
def templates_of(package: str) -> jinja2.Environment:
    loader = jinja2.PackageLoader(package, "")
    return jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)


def macros(name: str) -> Any:
    return templates_of(__package__).get_template(name).module
