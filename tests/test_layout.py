"""Only the models, the teaching text and the lab's pages may know a model by its name."""

import ast
from pathlib import Path

import fhat
from fhat.models import registry

SOURCE = Path(fhat.__file__).parent
EXEMPT = ("models/", "practice/calculations/", "lab/pages/")


def name_tests(text):
    """The lines that compare something with a model's name, match on one, or keep a list or a table of them."""

    def named(node):
        return isinstance(node, ast.Constant) and node.value in registry.names()

    found = set()
    for node in ast.walk(ast.parse(text)):
        match node:
            case ast.Compare(left=left, comparators=others):
                parts = [part for side in (left, *others) for part in getattr(side, "elts", [side])]
                hit = any(map(named, parts))
            case ast.MatchValue(value=value):
                hit = named(value)
            case ast.Call(func=ast.Attribute(attr="index" | "startswith" | "endswith" | "count"), args=parts):
                hit = any(map(named, parts))
            case ast.Dict(keys=parts) | ast.Set(elts=parts) | ast.List(elts=parts) | ast.Tuple(elts=parts):
                hit = sum(map(named, parts)) > 2
            case _:
                hit = False
        if hit:
            found.add(node.lineno)
    return sorted(found)


def test_the_check_sees_each_way_to_test_a_name():
    lines = [
        'a == "ridge"',
        'b not in ("knn", "x")',
        'c.index("lda")',
        '{"qda": 1, "knn": 2, "step": 3}',
        'f("knn")',
    ]
    assert name_tests("\n".join(lines)) == [1, 2, 3, 4]


def test_no_other_code_tests_a_models_name():
    files = {path.relative_to(SOURCE).as_posix(): path for path in SOURCE.rglob("*.py")}
    found = {
        name: lines
        for name, path in files.items()
        if not name.startswith(EXEMPT) and (lines := name_tests(path.read_text("utf-8")))
    }
    assert found == {}
