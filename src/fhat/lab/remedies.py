"""The library's messages name options and keywords. On the table page the way out is one of its fields."""

import re

READING = "Say how to read the file"
LABELS = {
    "group": "Rows that belong together share",
    "time": "Rows are in time order by",
    "sheet": "Sheet",
    "header": "Line of the names",
    "separator": "Separator",
    "decimal": "Decimal mark",
    "dates": "Dates",
    "encoding": "Encoding",
    "missing_words": "Words that mean missing",
    "as_text": "Columns that are categories",
}

_REWORDED = {
    r" \(in Python, [^)]*\)": "",
    r"--decimal \. or --decimal ,": "--decimal",
    r"--day-first or --month-first": "--dates",
    r"(?<=[Ll]eave out )group(?=\.)": f"“{LABELS['group']}”",
    r"(?<=[Ll]eave out )time(?=\.)": f"“{LABELS['time']}”",
    r"name it in time=": f"choose it in “{LABELS['time']}”",
    r'^time=(?=")': "",
    # The page has no field for these.
    r"To work through .* --scheduler local\.": "Choose a file with fewer rows or columns.",
    r', or work through .* scheduler="local"|, or use folds="loo"': "",
    r"Name a column in features= to use it anyway\.": "Add a column that describes the rows to the file.",
}
_OPTION = re.compile(r'(?<= )--(?P<name>[a-z-]+)(?: (?P<value>"[^"]*"|NA\b|\d+))?')


def _field(option: re.Match[str]) -> str:
    if (label := LABELS.get(option["name"].replace("-", "_"))) is None:
        return option[0]
    return f"{option['value']} in “{label}”" if option["value"] else f"“{label}”"


def for_page(message: str) -> str:
    for written, reworded in _REWORDED.items():
        message = re.sub(written, reworded, message)
    told = _OPTION.sub(_field, message)
    return told if told == message else f"{told} See “{READING}”, below."
