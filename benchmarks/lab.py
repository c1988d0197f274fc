"""The lab's time from input to repaint, in Chromium. Run: python -m benchmarks.lab

Each sweep has a seed of its own and visits no value twice, so the server has never seen its settings.
"""

import itertools
import shutil
import statistics
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from benchmarks.harness import finish, verdict

# Timed inside the page: from just before the event, until a task after the frame that paints the reply.
TIMER = """
window.timed = (act) => new Promise((done) => {
  const start = performance.now();
  const painted = () => {
    const channel = new MessageChannel();
    channel.port1.onmessage = () => done(performance.now() - start);
    channel.port2.postMessage(null);
  };
  const bench = document.getElementById("bench");
  bench.addEventListener("drawn", () => requestAnimationFrame(painted), { once: true });
  act();
});
"""
# Opens an address as the Back button does, without loading the page again.
OPEN = """(address) => timed(() => {
  history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
})"""
SWEEP = """async ([name, main]) => {
  const control = document.querySelector(`#controls [name="${name}"]`);
  const move = (value) => () => {
    control.value = value;
    control.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const values = control.options ? [...control.options].map((option) => option.value)
    : Array.from({ length: Number(control.max) + 1 }, (_, index) => String(index));
  const others = values.filter((value) => value !== control.value);
  const stride = main ? 1 : Math.ceil(others.length / 12);
  const acts = control.matches("button") ? Array(8).fill(() => control.click())
    : others.filter((_, index) => index % stride === 0).map(move);
  const times = [];
  if (control.type === "range") control.dispatchEvent(new PointerEvent("pointerdown")); // a sweep is one drag
  for (const act of acts) {
    times.push(await timed(act));
    await new Promise((rest) => setTimeout(rest, 15 + 17 * Math.random()));
  }
  return times;
}"""
DRAG = """async ([x, y]) => {
  const times = [];
  for (let step = 1; step <= 20; step++) {
    const event = new PointerEvent("pointermove", { clientX: x - 4 * step, clientY: y - 5 * step });
    times.push(await timed(() => document.getElementById("knn").dispatchEvent(event)));
    await new Promise((rest) => setTimeout(rest, 15 + 17 * Math.random()));
  }
  return times;
}"""
CONTROLS = {
    "/knn": "k n separation overlap world rule seed",
    "/bias-variance": "k n noise x model truth seed",
    "/bias-variance?model=polynomial": "degree n",
    "/bias-variance?model=step": "bins n",
    "/bias-variance?model=ridge": "penalty n",
    "/dimensions": "p share n truth seed",
    "/train-test": "test validation k draw seed",
    "/penalties": "penalty bending n noise truth seed",
    "/trees": "leaves n model seed",
    "/trees?model=forest": "trees n seed",
    "/trees?model=boosting": "rounds rate seed",
}
MAIN = {"/knn k", "/bias-variance k", "/train-test k", "/penalties penalty", "/trees leaves"}
"""These sliders must repaint within 50 ms, and the other controls within 150."""


def report(name, times, limit):
    median = statistics.median(times)
    verdict(
        name, f"median {median:.0f} ms, slowest {max(times):.0f} ms (must be under {limit})", median < limit
    )


def measure(address, page):
    seeds = itertools.count(100, 100)

    def visit(path):
        if urlsplit(page.url).path != urlsplit(path).path:
            page.goto(f"{address}{path}")
            page.wait_for_selector("#bench[data-shown]")
            page.evaluate(f"() => {{{TIMER}}}")
        page.evaluate(OPEN, f"{path}{'&' if '?' in path else '?'}seed={next(seeds)}")
        page.wait_for_timeout(100)

    for path in CONTROLS:  # so that nothing is still compiling
        page.request.get(f"{address}/api{path}", timeout=120_000)
    for path, names in CONTROLS.items():
        for name in names.split():
            visit(path)
            main = f"{path} {name}" in MAIN
            report(f"{path} {name}", page.evaluate(SWEEP, [name, main]), 50 if main else 150)
    visit("/knn")
    point = page.locator("#knn .mark-symbol path").nth(1).bounding_box()
    place = [point["x"] + point["width"] / 2, point["y"] + point["height"] / 2]
    page.mouse.move(*place)
    page.mouse.down()
    report("/knn dragging a point", page.evaluate(DRAG, place), 150)


@contextmanager
def opened():
    """The address of a new lab, and a tab for it."""
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        command = [sys.executable, "-m", "fhat", "lab", "--no-browser", "--port", "0", "--data-dir", folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as lab:
            try:
                browser = playwright.chromium.launch(
                    executable_path=shutil.which("chromium"), args=["--disable-gpu"]
                )
                yield lab.stdout.readline().split()[-1].removesuffix("/knn"), browser.new_page()
            finally:
                lab.terminate()


if __name__ == "__main__":
    with opened() as (address, page):
        measure(address, page)
    finish()
