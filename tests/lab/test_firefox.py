"""The main paths in Firefox. Playwright drives only its own build of it, so these speak WebDriver BiDi."""

import json
import shutil
import subprocess
import time

import pytest
from websockets.sync.client import connect

from fhat.lab.app import EXPLAINERS
from tests.conftest import lacking

ENTER, LEFT = "\ue007", "\ue012"
SETTLED = "bench.ariaBusy == 'false' && problem.textContent == ''"


class Firefox:
    def __init__(self, socket, lab):
        self.socket, self.lab, self.faults = socket, lab, []
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded"])
        self.tab = self.call("browsingContext.create", type="tab")["context"]
        self.call("browsingContext.setViewport", context=self.tab, viewport={"width": 1280, "height": 900})

    def call(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv(120)))["type"] == "event":
            if reply["params"]["type"] == "javascript":
                self.faults.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def go(self, path):
        self.call("browsingContext.navigate", context=self.tab, url=self.lab + path, wait="complete")

    def value(self, script):
        """None if the script throws, as it may while the page is still filling in."""
        expression, target = f"JSON.stringify({script})", {"context": self.tab}
        reply = self.call("script.evaluate", expression=expression, target=target, awaitPromise=False)
        return json.loads(reply.get("result", {}).get("value", "null"))

    def until(self, script):
        deadline = time.monotonic() + 60
        while not self.value(script):
            assert time.monotonic() < deadline, (script, self.faults)
            time.sleep(0.05)

    def act(self, kind, *actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.call("input.performActions", context=self.tab, actions=[source])

    def click(self, selector):
        element = f"document.querySelector({selector!r})"
        self.until(f"{element}.offsetParent != null")
        box = self.value(
            f"({element}.scrollIntoView({{block: 'nearest'}}), {element}.getBoundingClientRect())"
        )
        x, y = round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2)
        presses = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self.act("pointer", {"type": "pointerMove", "x": x, "y": y}, *presses)

    def type(self, keys):
        self.act("key", *({"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")))


@pytest.fixture(scope="module")
def _firefox(lab, tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox") or lacking("needs Firefox on the PATH")
    profile = tmp_path_factory.mktemp("firefox")
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if "BiDi listening" in line)
            process.stderr.close()
            with connect(f"{address}/session", proxy=None, max_size=None) as socket:
                yield Firefox(socket, lab)
        finally:
            process.terminate()


@pytest.fixture
def firefox(_firefox):
    _firefox.faults.clear()
    yield _firefox
    assert _firefox.faults == []


@pytest.mark.parametrize("slug", [page.slug for page in EXPLAINERS])
def test_the_guide_leads_to_the_controls_and_back_undoes_a_change(firefox, slug):
    firefox.go(f"/{slug}")
    firefox.until(SETTLED)
    for _ in range(firefox.value("document.querySelectorAll('.step').length")):
        firefox.click("#onward")
        firefox.until(SETTLED)
    assert firefox.value("location.search") == "?step=all"
    firefox.until(
        "[...document.querySelectorAll('.chart')].every((it) => it.querySelector('.role-mark > *'))"
    )
    firefox.until("document.querySelectorAll('.labels span').length > 3")
    numbers = "document.querySelector('.figures').textContent"
    before = firefox.value(numbers)
    firefox.value("document.querySelector('[type=range]').focus()")
    firefox.type(LEFT)
    firefox.until(f"{SETTLED} && location.search != '?step=all'")
    assert firefox.value(numbers) != before
    firefox.value("history.back()")
    firefox.until(f"{SETTLED} && {numbers} == {json.dumps(before)}")


def test_a_point_is_looked_at_added_and_removed(firefox):
    firefox.go("/knn?k=3")
    firefox.until(SETTLED)
    firefox.click("#knn")
    firefox.until("vote.textContent.startsWith('The nearest 3') && location.search == '?k=3'")
    for tool, there in ("orange", "true"), ("remove", "false"):
        firefox.click(f"[value={tool}]")
        firefox.click("#knn")
        firefox.until(f"{SETTLED} && python.textContent.includes('np.append') == {there}")


def test_a_question_a_card_and_an_explanation_reach_the_history(firefox):
    def history():
        firefox.value(
            "void fetch('/api/practice/history').then((it) => it.json()).then((it) => (window.kept = it))"
        )
        firefox.until("window.kept")
        return firefox.value("window.kept")

    firefox.go("/practice")
    firefox.click("#options button")
    firefox.until("document.activeElement.id == 'next' && result.textContent.startsWith('Answer')")
    firefox.click("[href='#cards']")
    firefox.until("document.activeElement.id == 'turn'")
    firefox.type(ENTER)
    firefox.until("!grades.hidden")
    firefox.type("y")
    firefox.until("front.textContent == 'Output'")
    firefox.click("[href='#explain']")
    firefox.click("textarea:enabled")
    firefox.type("noise")
    firefox.until("localStorage.length == 0")
    firefox.call("browsingContext.reload", context=firefox.tab, wait="complete")
    firefox.until("document.querySelector('textarea').value == 'noise'")
    kept = history()
    assert [answer["item"].startswith("card:") for answer in kept["answers"]] == [False, True]
    assert [writing["text"] for writing in kept["writings"]] == ["noise"]


def test_a_table_is_compared_and_its_model_predicts_a_typed_row_and_a_file(firefox, tmp_path):
    firefox.go("/table?table=curve&target=y&effort=quick")
    firefox.until("report.contentDocument.querySelector('svg') && report.offsetHeight > 1000")
    firefox.click("[value=row]")
    firefox.until("predicted.textContent")
    before = firefox.value("predicted.textContent")
    firefox.value("(inputs.querySelector('input').focus(), inputs.querySelector('input').select())")
    firefox.type("0.75")
    firefox.until(f"reasons.textContent.includes('x1 = 0.75') && predicted.textContent != {before!r}")
    typed = float(firefox.value("predicted.textContent"))

    row = ",".join(firefox.value("[...inputs.querySelectorAll('input')].map((it) => it.value)"))
    (rows := tmp_path / "new.csv").write_text(f"x1,x2,x3\n{row}\n")
    firefox.click("[value=file]")
    found = firefox.call(
        "browsingContext.locateNodes", context=firefox.tab, locator={"type": "css", "value": "#rows"}
    )
    element = {"sharedId": found["nodes"][0]["sharedId"]}
    firefox.call("input.setFiles", context=firefox.tab, element=element, files=[str(rows)])
    firefox.until("!predictions.hidden")
    assert float(firefox.value("preview.rows[1].cells[0].textContent")) == pytest.approx(typed, abs=0.001)
