"""A teacher's plain text file of `Name: value` lines, cut into its questions and cards."""

import re
from dataclasses import dataclass, field
from difflib import get_close_matches
from hashlib import sha256
from pathlib import Path

from fhat.errors import InputError
from fhat.plain import printable
from fhat.practice.numerals import Numeral, readings

LARGEST_FILE = 2_000_000
LONGEST_TEXT = 10_000
_FIELDS = {
    "question": ("right", "wrong", "answer", "within", "solution", "level", "reading", "name"),
    "card": ("back", "name"),
}
_NAMES = ("topic", *_FIELDS, *_FIELDS["question"], "back")
_RUN_ON = ("question", "card", "solution", "back")


@dataclass
class Entry:
    kind: str
    place: str
    topic: str
    fields: dict[str, list[str]] = field(default_factory=dict)

    def refusal(self, cause: str) -> InputError:
        return InputError(f"The {self.kind} at {self.place} {cause}")

    def one(self, name: str, default: str | None = None) -> str:
        values = self.fields.get(name, [])
        if len(values) > 1:
            raise self.refusal(f'has more than one "{name.title()}:" line. Keep one.')
        value = values[0].strip() if values else default
        if value is None or (values and not value):
            raise self.refusal(f'has nothing for "{name.title()}:". Add it.')
        return value

    def number(self, name: str) -> Numeral:
        found = readings(typed := self.one(name))
        if not found:
            raise self.refusal(
                f'has "{name.title()}: {typed}". Give a number, or use "Right:" and "Wrong:" for words.'
            )
        if len(found) > 1 and "," in typed:
            raise self.refusal(f'has "{typed}", which could be read in two ways. Write it with no comma.')
        return found[0]

    @property
    def key(self) -> str:
        """A hash of its name, or else of its text. So a named entry keeps its history and Anki card if reworded."""
        identity = self.one("name", "") or "\n".join([self.one(self.kind), *self.fields.get("right", [])])
        return "own:" + sha256(" ".join(identity.split()).encode()).hexdigest()[:16]


def _text(path: Path) -> str:
    # Imported here because it loads NumPy, which the first question should not wait for.
    from fhat.tables.text.decoding import as_utf8

    try:
        with path.expanduser().open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its name.") from error
    if len(content) > LARGEST_FILE:
        raise InputError(f"{path} is over {LARGEST_FILE // 10**6} MB. Split it into smaller files.")
    try:
        return b"".join(as_utf8([content], None, path.name, [])).decode("utf-8-sig")
    except InputError:  # its remedy is an option that only tables have
        raise InputError(f"{path} is not plain text. Save it as text with the encoding UTF-8.") from None


def entries_of(path: Path) -> list[Entry]:
    entries: list[Entry] = []
    topic, last = "Your course", ""
    lines = re.split("\r*\n|\r", _text(path))
    for number, raw in enumerate(lines, 1):
        line, place = printable(" ".join(raw.split())), f"line {number} of {path.name}"
        if not line or line.startswith("#"):
            continue
        label, colon, value = (part.strip() for part in line.partition(":"))
        name = label.casefold() if colon else ""
        if name == "topic":
            topic = value or topic
        elif name in _FIELDS:
            entries.append(Entry(name, place, topic, {name: [value]}))
        elif name in _NAMES:
            if last in ("", "topic") or name not in _FIELDS[entries[-1].kind]:
                raise InputError(
                    f'"{label}:" is out of place at {place}. Give "Topic:" first, then "Question:" or '
                    '"Card:", then the lines that belong to it.'
                )
            if name in ("name", "level", "reading") and number > 1 and not lines[number - 2].strip():
                # After an empty line it could belong to the entry above or to the one below.
                raise InputError(
                    f'Put "{label}:" at {place} below its question, with no empty line before it.'
                )
            entries[-1].fields.setdefault(name, []).append(value)
        elif close := get_close_matches(name, _NAMES, n=1, cutoff=0.8):
            raise InputError(f'Cannot read "{label}:" at {place}. Did you mean "{close[0].title()}:"?')
        elif last in _RUN_ON:
            entries[-1].fields[last][-1] += f"\n{line}"
            if len(entries[-1].fields[last][-1]) > LONGEST_TEXT:
                raise entries[-1].refusal(f"runs on for over {LONGEST_TEXT:,} characters. Shorten it.")
            continue
        else:
            raise InputError(
                f'Cannot read {place}: "{line[:40]}". Start it with a name such as "Question:" or "Wrong:", '
                'or with "#" for a comment.'
            )
        last = name
    if not entries:
        raise InputError(f'{path} has no questions. Start each with a line that begins "Question:".')
    if last == "topic":
        raise InputError(f'{path} ends with "Topic: {topic}". Put each topic above its questions.')
    return entries
