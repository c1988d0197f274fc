"""On the table page, the way out of a refusal is one of the page's fields."""

from fhat.errors import Door, Keyword, worded
from fhat.present.repeat import option

READING = "Say how to read the file"
_QUESTION = {
    "target": "Column to predict",
    "task": "Its values are",
    "group": "Rows that belong together share",
    "time": "Rows are in time order by",
    "drop": "Leave columns out",
}
_READING = {
    "sheet": "Sheet",
    "header": "Line of the names",
    "separator": "Separator",
    "decimal": "Decimal mark",
    "day_first": "Dates",
    "encoding": "Encoding",
    "missing_words": "Words that mean missing",
    "not_missing": "Numbers that are real",
    "as_text": "Columns that are categories",
}
LABELS = _QUESTION | _READING
CHOICES: dict[str, dict[str | bool, str]] = {
    "task": {"regression": "Amounts", "classification": "Classes"},
    "separator": {",": "Comma", ";": "Semicolon", "tab": "Tab", "|": "Bar", "space": "Spaces"},
    "decimal": {".": "Point, 1.5", ",": "Comma, 1,5"},
    "day_first": {True: "Day first", False: "Month first"},
}


def _field(keyword: Keyword) -> str:
    name, value = keyword.name, keyword.value
    if name not in LABELS:  # a slider, or an option of the command that started the lab
        return str(keyword) if keyword.bare else option(name, value)
    if value is None:
        return f"“{LABELS[name]}”"
    if isinstance(value, list | tuple):
        return ", ".join(f'"{each}"' for each in value) + f" in “{LABELS[name]}”"
    return f"“{CHOICES.get(name, {}).get(value, value)}” in “{LABELS[name]}”"


PAGE = Door(_field, {*LABELS, "data_dir", "questions"})


def for_page(message: str) -> str:
    """The fields for reading are folded away, so a message that names one says where they are."""
    named: set[str] = set()

    def field(keyword: Keyword) -> str:
        named.add(keyword.name)
        return _field(keyword)

    told = worded(message, Door(field, PAGE.controls))
    return f"{told} See “{READING}”, below." if named & _READING.keys() else told
