"""Marking. Where an answer may be right but cannot be judged, the student is asked again."""

import re
from dataclasses import dataclass, replace

from fhat.practice.numerals import Numeral, readings
from fhat.practice.question import LETTERS, Amount, Choice, figure

GIVE_UP = "?"
_OPENING = re.compile(r"^(?:answer ?:|about|approx(?:imately|\.)?|roughly|~) ?", re.IGNORECASE)
_LETTER = re.compile(r"(?:option )?\(?(?P<letter>[a-h])(?P<rest>[).:](?: .*)?)?")
_LETTER_AND_WORDS = re.compile(r"\(?(?P<letter>[a-h])(?:[).:,]| [-–—]) (?P<words>.+)")
_FILLER = re.compile(r"^(?:(?:it is|it['’]s|it|the|an?) )+")
THOUSANDS = "thousands"


@dataclass(frozen=True)
class Mark:
    right: bool
    read_as: str  # empty when the student gave up
    note: str = ""  # the slip, if it is a known one

    @property
    def verdict(self) -> str:
        if not self.read_as:
            return "Here is how it goes."
        return f"{'Right' if self.right else 'Not quite'}. I read your answer as: {self.read_as}"


@dataclass(frozen=True)
class AskAgain:
    """Not marked, and not counted."""

    reason: str


def mark(key: Choice | Amount, typed: str) -> Mark | AskAgain:
    typed = " ".join(typed.split())
    if typed == GIVE_UP:
        return Mark(False, "")
    return _choice(key, typed) if isinstance(key, Choice) else _amount(key, _OPENING.sub("", typed))


def _folded(text: str) -> str:
    return " ".join(text.casefold().split()).removesuffix(".")


def _words(text: str) -> str:
    """Without the punctuation, spelling and opening article that a student may well change."""
    return " ".join(re.sub(r"(?<=[a-z])[-,:!]", " ", _FILLER.sub("", text)).replace("bor", "bour").split())


def _shortens(words: str, text: str) -> bool:
    """Only a reason or a word or two may be left off: "falls" does not mean "It falls and later rises"."""
    whole, clause = _words(text), _words(re.split("[,:] ", text)[0])
    return f"{whole} ".startswith(f"{words} ") and len(clause.split()) - len(words.split()) <= 2


def _named(texts: list[str], typed: str) -> set[int]:
    """The option that these words shorten, or give the three initials of, if no other option has them."""
    if lettered := _LETTER_AND_WORDS.fullmatch(typed):
        return _named(texts, lettered["words"]) & {LETTERS.index(lettered["letter"].upper())}
    if not re.search("[a-z]{3}", words := _words(typed)):
        return set()
    options = [_words(text) for text in texts]
    having = [index for index, option in enumerate(options) if f" {words} " in f" {option} "]
    if having:
        return set(having) if len(having) == 1 and _shortens(words, texts[having[0]]) else set()
    initials = ["".join(word[0] for word in option.split()) for option in options]
    return {initials.index(words)} if len(words) == 3 and initials.count(words) == 1 else set()


def _choice(key: Choice, typed: str) -> Mark | AskAgain:
    typed = _folded(typed).removeprefix("answer:").strip()
    texts = [_folded(option.text) for option in key.options]
    meant = {index for index, text in enumerate(texts) if typed == text}
    if (form := _LETTER.fullmatch(typed)) and (index := LETTERS.index(form["letter"].upper())) < len(texts):
        if form["rest"] == ")":
            meant = {index}
        elif (form["rest"] or "")[2:] in ("", texts[index]):
            meant.add(index)
    if not (meant := meant or _named(texts, typed)):
        return AskAgain(f"I could not read that. Type a letter from A to {LETTERS[len(texts) - 1]}.")
    if len(meant) > 1:
        return AskAgain(
            "That is one option's letter and another's text. Type the letter with a bracket, as in A)."
        )
    (index,) = meant
    return Mark(index == key.right, key.labelled(index), key.options[index].why_not)


def _as_shares(key: Amount, numeral: Numeral) -> list[Numeral]:
    """A share cannot pass 1, so a bare 15 means 15%. A bare 0.5 may mean 0.5% if the answer is that small."""
    if numeral.percent or not key.share:
        return [numeral]
    if 1 < numeral.value <= 100:
        return [numeral.as_percent()]
    return [numeral, numeral.as_percent()] if key.tolerance < key.value <= 0.01 + 1e-9 else [numeral]


def _shown(numeral: Numeral) -> str:
    plain = figure(numeral.value, 8 if numeral.step else 4)
    return f"{figure(100 * numeral.value, 6)}% = {plain}" if numeral.percent else plain


def _too_rough(key: Amount, numeral: Numeral) -> bool:
    """Whether it is the answer rounded, or cut off, to fewer digits than the tolerance needs."""
    if numeral.value == 0 or (key.share and numeral.step >= 1):
        return False
    cut_off = numeral.value * key.value > 0 and 0 < abs(key.value) - abs(numeral.value) < numeral.step * 0.999
    return cut_off or abs(numeral.value - key.value) <= numeral.step * 0.5001


def _slip(key: Amount, numeral: Numeral) -> str:
    for slip in key.slips:
        if replace(key, value=slip.value).accepts(numeral.value):
            return slip.why_not
    if key.accepts(-numeral.value):
        return "The size is right, but the sign is not."
    return ""


def _in_unit(key: Amount, typed: str) -> list[Numeral]:
    """The question's own unit may follow. An income asked for in thousands may also be written in full."""
    names = ("thousands", "thousand", "k") if key.unit == THOUSANDS else (key.unit, key.unit[:-1])
    bare = re.sub(f"(?:{'|'.join(names)})$", "", typed, flags=re.IGNORECASE)
    if key.unit != THOUSANDS or bare != typed:
        return readings(bare)
    # In 42000 the last zeros may only hold places, so it is as rough as 42 is.
    zeros = 10 ** min(3, len(typed) - len(typed.rstrip("0")))
    return [
        Numeral(one.value / 1000, one.step * zeros / 1000) if one.value >= 1000 else one
        for one in readings(typed)
    ]


def _amount(key: Amount, typed: str) -> Mark | AskAgain:
    last = re.split("[=≈]", typed)[-1].rstrip(".…")  # in "3/20 = 0.15" or "MSE = 2", the result
    meant = [share for numeral in _in_unit(key, last) for share in _as_shares(key, numeral)]
    if not meant:
        return AskAgain("I could not read that. Type one number with no unit, such as 0.25, 1/4 or 25%.")
    for numeral in meant:
        if key.accepts(numeral.value):
            return Mark(True, _shown(numeral))
    first = meant[0]
    if first.percent and key.accepts(100 * first.value):
        return AskAgain(
            f"I read that as {_shown(first)}. Type it without the percent sign if you did not mean that."
        )
    for numeral in [*meant, *readings(last)]:  # a slip, such as odds for a probability, can pass 1
        if note := _slip(key, numeral):
            return Mark(False, _shown(numeral), note)
    if any(_too_rough(key, numeral) for numeral in meant):
        return AskAgain(
            f"I read that as {_shown(first)}. Please give another decimal place, even if it is 0."
        )
    return Mark(False, _shown(first))
