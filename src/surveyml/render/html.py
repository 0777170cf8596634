"""A document as HTML that needs no script and no network."""

import hashlib
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from surveyml.render import pictures
from surveyml.render.blocks import Block, Chart, Document, printable


def page(document: Document) -> str:
    """A whole file."""
    return _templates().get_template("page.html").render(document=pictures.drawable(document))


def fragment(content: Document | Sequence[Block]) -> str:
    """A document or some blocks for another page, such as a notebook. Its styles reach nothing else."""
    template = _templates().get_template("fragment.html")
    if isinstance(content, Document):
        return template.render(document=pictures.drawable(content), blocks=())
    return template.render(document=None, blocks=pictures.drawable_blocks(content))


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        finalize=_printable,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "drawing": _drawing,
        "width": lambda chart: pictures.size(chart)[0],
        "kind": lambda block: type(block).__name__.lower(),
    }
    return templates


def _printable(value: Any) -> str:
    return value if isinstance(value, Markup) else printable(value)


def _drawing(chart: Chart) -> Markup:
    """The chart's SVG, with ids of its own: all the drawings on a page share one set of them."""
    drawing = pictures.svg(chart)
    prefix = "c" + hashlib.sha256(f"{chart.key}{drawing}".encode()).hexdigest()[:8]
    return Markup(re.sub(r'(<\w+ id="|="url\(#)(?=[^<>]*>)', rf"\1{prefix}", drawing))
