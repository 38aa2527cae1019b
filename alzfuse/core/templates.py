"""The Jinja set-up of every page and card."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2


def render(template: str, /, **values: Any) -> str:
    """Fill in a template, named by its path in the package, such as `report/page.html`.

    Values are escaped in HTML, and a name that was not given is an error.
    """
    return _environment().get_template(template).render(values)


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parents[1]),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
