"""The library's messages name keywords. On the command line they should name options."""

import re

_KEYWORDS = "features|drop|task|models|model|folds|group|time|test|holdout|missing|target|rank_by|components|scheduler"
_QUOTED_OR_KEYWORD = re.compile(rf'"[^"\n]*"|(?<![\w-])({_KEYWORDS})=(?:"([^"\n]*)"|(\d))?')
_OPENING_KEYWORD = re.compile(r"\A(rank_by|test_rows)(?= )")
_TABLE_ROW = re.compile(r"^ .*\S  +\S")


def _flag(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def _option(found: re.Match[str]) -> str:
    keyword, word, digit = found.groups()
    if keyword is None:  # users' own text
        return found[0]
    value = digit or (word if word is None or re.fullmatch(r"[\w.-]+", word) else f'"{word}"')
    return _flag(keyword) + (f" {value}" if value else "")


def as_options(text: str) -> str:
    """missing="fill" becomes --missing fill. Tables are left alone, as they hold users' text unquoted."""
    lines = _OPENING_KEYWORD.sub(lambda found: _flag(found[0]), text).split("\n")
    return "\n".join(
        line if _TABLE_ROW.match(line) else _QUOTED_OR_KEYWORD.sub(_option, line) for line in lines
    )
