"""A skill's text and a seed make a question.

A skill in text/skills/ has `cases`, each of which adds to or overrides the skill's own fields:

- `question` and `steps`, with {slots} for `fill` (lists to pick from) and for a calculation's values;
  a `frame` goes round every case's question, and an `opening` comes before its steps;
- `right` and `wrong`, where each wrong option is "text | why not"; or
- `options` (name = "text | what it means") and the name that is the `answer`; or
- `calculation`, a function in calculations/, with its table's `header`, its `slips`, `share`, `unit` and
  `tolerance`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from random import Random
from string import Formatter
from typing import Any

from fhat.practice.question import Amount, Choice, Option, Question, Skill, Slip, figure


@dataclass(frozen=True)
class Working:
    """A calculation's numbers. A calculation returns None if its numbers must be drawn again, as for a tie."""

    answer: float | str  # a number, or the name of an option
    values: Mapping[str, Any] = field(default_factory=dict)
    slips: Mapping[str, float] = field(default_factory=dict)
    rows: Sequence[Sequence[Any]] = ()


class _Writer(Formatter):
    """{x:%} is a percentage, {x:()} brackets a negative number, and a list is joined by its spec."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, str):
            return value
        if isinstance(value, list | tuple):
            if format_spec == "lines":
                return "".join(f"\n{line}" for line in value)
            parts = [self.format_field(part, "()" if format_spec else "") for part in value]
            return (f" {format_spec} " if format_spec else ", ").join(parts)
        value = round(value, 10)
        if format_spec == "%":
            return f"{figure(100 * value, 1)}%"
        return f"({figure(value)})" if format_spec == "()" and value < 0 else figure(value)


write = _Writer().format


def _work(entry: Mapping[str, Any], random: Random, tolerance: float) -> Working:
    module, name = entry["calculation"].split(".")
    calculate = getattr(import_module(f"fhat.practice.calculations.{module}"), name)
    while True:
        working = calculate(random)
        # Numbers for which a mistake happens to give the right answer would teach the mistake.
        if working and all(
            abs(slip - working.answer) > 2 * tolerance + 1e-9 for slip in working.slips.values()
        ):
            return working


def _option(line: str) -> Option:
    return Option(*line.split(" | "))


def _ask(key: str, skill: Mapping[str, Any], seed: int) -> Question:
    cases = skill.get("cases", [{}])
    entry = {**skill, **cases[seed % len(cases)]}
    random = Random(f"{key}:{seed}")
    share = entry.get("share", False)
    tolerance = entry.get("tolerance", 0.005 if share else 0.01)
    values = {slot: random.choice(choices) for slot, choices in entry.get("fill", {}).items()}
    working = _work(entry, random, tolerance) if "calculation" in entry else Working(entry.get("answer", ""))
    say = partial(write, **values, **working.values, answer=working.answer)

    answer: Choice | Amount
    if not isinstance(working.answer, str):
        slips = tuple(Slip(float(value), say(entry["slips"][name])) for name, value in working.slips.items())
        answer = Amount(round(float(working.answer), 10), tolerance, share, slips, entry.get("unit", ""))
    elif "options" in entry:
        options = {name: _option(say(line)) for name, line in entry["options"].items()}
        answer = Choice.shuffled(options.pop(working.answer).text, list(options.values()), random)
    else:
        answer = Choice.shuffled(say(entry["right"]), [_option(say(line)) for line in entry["wrong"]], random)

    rows = [entry["header"], *working.rows] if working.rows else []
    table = tuple(tuple(write("{}", cell) for cell in row) for row in rows)
    steps = [*entry.get("opening", []), *entry["steps"]]
    prompt = say(entry.get("frame", "{}"), say(entry["question"]))
    return Question(prompt, answer, tuple(map(say, steps)), table, entry.get("curve", False))


def skill_from(key: str, topic: str, entry: Mapping[str, Any]) -> Skill:
    cases = entry.get("cases", [{}])
    told = {name: entry[name] for name in ("title", "kind", "level", "reading", "page")}
    calculation = "calculation" in entry | cases[0]
    return Skill(
        key, topic=topic, cases=len(cases), calculation=calculation, ask=partial(_ask, key, entry), **told
    )
