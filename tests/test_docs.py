"""Each page's Python runs in order in a fresh folder, and then each of its `fhat` commands.

A `text` block straight after an example is its output, and must be what the page really prints. A line of "..."
stands for lines that are left out. Commands that need a person or a cluster go in `console` blocks, which do not run.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [line for line in lines if line.startswith("fhat ")]


def quoted_output(page):
    shown = re.findall(r"^```\n\n```text\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [passage for block in shown for passage in block.split("...\n")]


def unwrapped(text):
    return f" {' '.join(text.split())} "


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python") or commands(p)], ids=lambda page: page.name
)
def test_the_examples_run(page, tmp_path):
    (tmp_path / "examples.py").write_text("\n".join(blocks(page, "python")))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "XDG_DATA_HOME": str(tmp_path), "PYTHONUTF8": "1"}
    printed = ""
    for command in ["python examples.py", *commands(page)]:
        done = subprocess.run(
            command,
            shell=True,
            cwd=tmp_path,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, f"{command}\n{done.stderr}"
        printed += done.stdout
    for passage in filter(None, quoted_output(page)):
        assert unwrapped(passage) in unwrapped(printed), f"The page quotes\n{passage}\nbut prints\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists(), link
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text()
