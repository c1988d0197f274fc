"""HTML templates, in which users' text is always escaped."""

from typing import Any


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
