"""The table page's fields, and how a message names one where Python would name a keyword."""

from fhat.errors import Door, Keyword, worded
from fhat.present.repeat import option

READING = "Say how to read the file"
_QUESTION = {
    "target": "Column to predict",
    "task": "Its values are",
    "group": "Rows that belong together share",
    "time": "Rows are in time order by",
    "independent": "Hidden groups and drift",
    "costs": "Cost of missing each class",
    "effort": "Effort",
    "use": "Model to use",
    "sheet": "Sheet",
    "drop": "Leave out",
    "as_text": "Type",
    "interval": "Interval",
    "why": "Reasons",
    "keep": "Columns to copy",
    "format": "Kind of file",
}
_READING = {
    "header": "Line of the names",
    "separator": "Separator",
    "decimal": "Decimal mark",
    "day_first": "Dates",
    "encoding": "Encoding",
    "missing_words": "Words that mean missing",
    "not_missing": "Numbers that are real",
}
LABELS = _QUESTION | _READING
CHOICES: dict[str, dict[str | bool, str]] = {
    "task": {"regression": "Amounts", "classification": "Classes"},
    "independent": {True: "Do not look"},
    "interval": {"0.8": "80%", "0.9": "90%", "0.95": "95%", "0.99": "99%"},
    "why": {True: "Each row's three largest"},
    "format": {"xlsx": "Excel", "parquet": "Parquet"},
    "effort": {"quick": "Quick", "thorough": "Thorough"},
    "use": {"simplest": "The simplest good one"},
    "separator": {",": "Comma", ";": "Semicolon", "tab": "Tab", "|": "Bar", "space": "Spaces"},
    "decimal": {".": "Point, 1.5", ",": "Comma, 1,5"},
    "day_first": {True: "Day first", False: "Month first"},
}


def _value(keyword: Keyword) -> str:
    """The keyword's value, as its field shows it."""
    if keyword.name == "as_text":
        return "“Categories”"
    if isinstance(keyword.value, dict):
        return ", ".join(f'{value} for "{key}"' for key, value in keyword.value.items())
    if isinstance(keyword.value, list | tuple):
        return ", ".join(f'"{each}"' for each in keyword.value)
    return f"“{CHOICES.get(keyword.name, {}).get(keyword.value, keyword.value)}”"


def _field(keyword: Keyword) -> str:
    if keyword.name not in LABELS:  # a slider, or an option of the command that started the lab
        return str(keyword) if keyword.bare else option(keyword.name, keyword.value)
    label = f"“{LABELS[keyword.name]}”"
    return label if keyword.value is None else f"{_value(keyword)} in {label}"


def button(keyword: Keyword) -> str:
    """The words on a button that sets this keyword."""
    return f"{LABELS[keyword.name]}: {_value(keyword).strip('“”')}"


PAGE = Door(_field, {*LABELS, "data_dir", "questions"})


def for_page(message: str, point: bool = True) -> str:
    """The message, with each keyword named as the page's field.

    The fields for reading a file are folded away. With `point`, a message that names one says where they are.
    """
    named: set[str] = set()

    def field(keyword: Keyword) -> str:
        named.add(keyword.name)
        return _field(keyword)

    told = worded(message, Door(field, PAGE.controls))
    return f"{told} See “{READING}”." if point and named & _READING.keys() else told
