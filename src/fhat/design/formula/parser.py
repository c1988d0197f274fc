"""A formula's text as a tree. formulaic splits it into terms, and Python's `ast` reads the calls inside them.

Both only parse. What a call may hold is the fixed list in `arithmetic`, and nothing is ever evaluated.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fhat.design.formula.arithmetic import FUNCTIONS
from fhat.errors import InputError, listing

MOST_LETTERS = 20_000
MOST_CALL_LETTERS = 500
MOST_DEPTH = 30

_QUOTED = re.compile(r"""`([^`]*)`|"([^"]*)"|'([^']*)'""")
_WORD = re.compile(
    r"\s*(?:(\d+\.?\d*(?:[eE][-+]?\d+)?(?![\w.])|\.\d+(?![\w.]))|([\w.]+)(\s*(?:\(|=(?!=)))?|(\S))"
)
_SIGNS = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "^",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}
CURVES = ("poly", "cut", "ns", "bs")
"""Calls that take values first, and then settings."""
CALLS = (*CURVES, "C", "factor", "I", *FUNCTIONS)
QUOTE = "A name with spaces or signs in it goes in backticks, as in `body mass`."


@dataclass(frozen=True)
class Node:
    """`kind` is "name", "number", "call", "sign" for arithmetic, or "terms" for "." and the operators between terms.

    `word` is the name, the number, the function or the operator.
    """

    kind: str
    word: str
    parts: tuple["Node", ...] = ()
    keywords: tuple[tuple[str, "Node"], ...] = ()

    def __str__(self) -> str:
        """As R would print it."""
        if self.kind == "call":
            given = [*map(str, self.parts), *(f"{key} = {value}" for key, value in self.keywords)]
            return f"{self.word}({', '.join(given)})"
        if self.kind != "sign":
            return self.word
        words = [
            f"({part})" if part._binding() < self._binding() + self._tight(side) else str(part)
            for side, part in enumerate(self.parts)
        ]
        if len(words) == 1:
            return f"{self.word}{words[0]}"
        return (self.word if self.word in "/^" else f" {self.word} ").join(words)

    def _binding(self) -> int:
        if self.kind != "sign":
            return 9
        return 3 if len(self.parts) == 1 else {"^": 4, "*": 2, "/": 2, "+": 1, "-": 1}.get(self.word, 0)

    def _tight(self, side: int) -> bool:
        """Whether an equally binding part on this side needs brackets."""
        return bool(side) != (self.word == "^")

    @property
    def inputs(self) -> tuple["Node", ...]:
        """The parts that may name columns. The rest are settings, such as a degree."""
        return self.parts[:1] if self.kind == "call" and self.word in CURVES else self.parts

    def names(self) -> Iterator[str]:
        if self.kind == "name":
            yield self.word
        for part in self.inputs:
            yield from part.names()


def _refusal(what: str) -> InputError:
    return InputError(
        f"A formula cannot hold {what}. It may use column names, arithmetic inside I(), and the functions "
        f"{listing(CALLS, 20)}. {QUOTE}"
    )


class _Reader:
    """Aliases replace quoted names while the text is parsed, so that any name at all can be used."""

    def __init__(self, text: str) -> None:
        self.quoted: dict[str, str] = {}
        self.prefix = "_" * (max(map(len, re.findall("_+", text)), default=0) + 1)
        self.text = _QUOTED.sub(lambda found: f" {self.alias(found[found.lastindex or 0])} ", text)

    def alias(self, name: str) -> str:
        alias = f"{self.prefix}{len(self.quoted)}"
        self.quoted[alias] = self.quoted.get(name, name)
        return alias

    def restored(self, text: str) -> str:
        return re.sub(rf" ?({self.prefix}\d+) ?", lambda found: f"`{self.quoted[found[1]]}`", text)

    def call(self, text: str) -> Node:
        def as_python(found: re.Match[str]) -> str:
            digits, word, follows, mark = found.groups()
            if word:
                # Python's names hold no dots.
                return (
                    f" {word.removeprefix('as.').replace('.', '_')}{follows}"
                    if follows
                    else f" {self.alias(word)}"
                )
            return f" {float(digits)!r}" if digits else mark.replace("^", "**")

        if len(text) > MOST_CALL_LETTERS:
            raise InputError(
                f"A call in a formula may have {MOST_CALL_LETTERS} letters. Make it a column first."
            )
        try:
            return self.arithmetic(ast.parse(_WORD.sub(as_python, text).strip(), mode="eval").body, 0)
        except (SyntaxError, ValueError, KeyError, RecursionError):
            raise _refusal(self.restored(text)) from None

    def arithmetic(self, node: ast.AST, depth: int) -> Node:
        def inner(*parts: ast.AST) -> tuple[Node, ...]:
            return tuple(self.arithmetic(part, depth + 1) for part in parts)

        match node:
            case _ if depth > MOST_DEPTH:
                raise RecursionError
            case ast.Name(name):
                return Node("name", self.quoted[name])
            case ast.Constant(float(value)):
                return Node("number", f"{value:.15g}")
            case ast.UnaryOp(sign, part):
                return Node("sign", {ast.USub: "-", ast.UAdd: "+"}[type(sign)], inner(part))
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
                return Node("sign", _SIGNS[type(sign)], inner(left, right))
            case ast.Call(ast.Name(name), parts, keywords) if name in (*CALLS, "c"):
                given = tuple(
                    (str(keyword.arg).replace("_", "."), *inner(keyword.value)) for keyword in keywords
                )
                return Node("call", name, inner(*parts), given)  # type: ignore[arg-type]
        raise SyntaxError

    def tree(self, node: Any, depth: int = 0) -> Node:
        """Operators between terms have the kind "terms". A long sum is one node, so that depth stays small."""
        if depth > MOST_DEPTH:
            raise InputError(f"The formula is nested over {MOST_DEPTH} deep. Write it more simply.")
        if not hasattr(node, "operator"):
            if node.kind.value == "python":
                return self.call(node.token)
            if node.token == ".":
                return Node("terms", ".")
            if node.kind.value == "value":
                return Node("number", node.token)
            return Node("name", self.quoted.get(node.token, node.token))
        parts = []
        while hasattr(node, "operator") and node.operator.symbol in ("+", "-") and node.args:
            parts.append(Node("terms", node.operator.symbol, (self.tree(node.args[-1], depth + 1),)))
            node = node.args[0] if len(node.args) == 2 else None
        if parts:
            first = [] if node is None else [Node("terms", "+", (self.tree(node, depth + 1),))]
            return Node("terms", "sum", (*first, *reversed(parts)))
        return Node("terms", node.operator.symbol, tuple(self.tree(part, depth + 1) for part in node.args))


def parse(text: str) -> tuple[Node | None, Node]:
    """What stands on each side of the ~."""
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultOperatorResolver
    from formulaic.parser.algos import tokenize, tokens_to_ast

    if not isinstance(text, str):
        raise InputError('A formula is text, such as "mpg ~ weight + year".')
    if len(text) > MOST_LETTERS:
        raise InputError(f'A formula may have {MOST_LETTERS:,} letters. Write "." for all the other columns.')
    reader = _Reader(text)
    if reader.text.count("~") != 1:
        raise InputError('A formula has one "~", with the target before it, as in "mpg ~ weight + year".')
    if strange := re.search(r"[`\"'{}\[\]\\|]", reader.text):
        raise _refusal("a quote that is not closed" if strange[0] in "`\"'" else f'"{strange[0]}"')
    sides = []
    for side in re.sub(r"(?<=\w)\s+\(", "(", reader.text).split("~"):
        try:
            found = tokens_to_ast(tokenize(side), DefaultOperatorResolver())
        except FormulaicError as error:
            cause = reader.restored(str(error).splitlines()[0].replace("`", '"'))
            raise InputError(f"The formula cannot be read. {cause.rstrip('.')}. {QUOTE}") from None
        sides.append(None if found is None else reader.tree(found))
    if sides[1] is None:
        raise InputError('The formula has nothing after its "~". Name columns there, or write "." for all.')
    return sides[0], sides[1]
