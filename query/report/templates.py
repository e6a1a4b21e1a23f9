"""The templates beside this file. They escape all that is put into them."""

from typing import Any

import jinja2

environment = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, ""), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
)


def macros(name: str) -> Any:
    return environment.get_template(name).module
