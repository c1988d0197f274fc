"""A document as HTML. Every string is escaped, and the result loads nothing and runs nothing."""

from functools import cache
from typing import Any

from fhat import __version__
from fhat.document import Document, Medium
from fhat.errors import worded
from fhat.plain import printable


def page(document: Document) -> str:
    """One offline file."""
    template = _templates().get_template("page.html")
    return template.render(document=document, medium=Medium.PAGE, version=__version__)


def fragment(document: Document) -> str:
    """For a notebook cell, with styles that reach nothing outside it."""
    return _templates().get_template("document.html").render(document=document, medium=Medium.NOTEBOOK)


def templates_of(package: str, **options: Any) -> Any:
    """The Jinja environment for a package's `templates` folder."""
    import jinja2

    return jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        **options,
    )


@cache
def _templates() -> Any:
    from markupsafe import Markup

    def shown(value: Any) -> Any:
        return value if isinstance(value, Markup) else printable(worded(value))

    templates = templates_of("fhat.present", finalize=shown)
    templates.filters["svg"] = lambda chart: Markup(chart.svg())  # Vega escapes the text that it draws
    templates.filters["kind"] = lambda block: type(block).__name__
    templates.filters["worded"] = worded
    return templates
