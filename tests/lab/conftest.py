import re

import pytest
from playwright.sync_api import expect

from fhat.lab.app import application
from tests.lab.serving import running


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """The address of a running lab."""
    with running(application(data_dir=tmp_path_factory.mktemp("lab"))) as address:
        yield address


@pytest.fixture(scope="module")
def _context(browser, lab):
    context = browser.new_context(
        base_url=lab, viewport={"width": 1280, "height": 900}, reduced_motion="reduce"
    )
    context.set_default_timeout(60_000)
    context.new_page().goto("/static/icon.svg")  # keeps the lab's process alive from one test to the next
    yield context
    context.close()


@pytest.fixture
def page(_context, lab):
    """A tab on the lab. The test fails if a script throws, or if anything is asked of another address."""
    faults = []
    page = _context.new_page()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith((lab, "data:")) or faults.append(request.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def patient(page):
    """For the table page, whose jobs run at low priority and may have to compile first. It opens no dialog."""
    page.set_default_timeout(180_000)
    expect.set_options(timeout=180_000)
    page.on("dialog", lambda dialog: pytest.fail("a user's text ran as a script"))
    yield
    expect.set_options(timeout=None)


class Tab:
    """An explainer page, read and steered as a user would."""

    def __init__(self, page, address):
        self.page = page
        page.goto(address)
        self.settle()

    def settle(self):
        self.page.wait_for_selector("#bench[aria-busy=false]")
        return self

    def text(self, name):
        return self.page.locator(f'[data-text="{name}"]').first.text_content()

    def __getitem__(self, name):
        """The first number in that piece of text."""
        return float(re.search(r"[\d.]+", self.text(name))[0])

    def slide(self, **values):
        for name, value in values.items():
            slider = self.page.locator(f"input[name={name}]")
            slider.fill(
                str(slider.evaluate("(it, value) => JSON.parse(it.dataset.stops).indexOf(value)", value))
            )
        return self.settle()

    def marks(self, chart):
        """Every mark drawn in a chart, as the rows behind it, by its kind and colour."""
        return self.page.locator(f"#{chart} .role-mark > *").evaluate_all(
            """(marks) => marks.map(({ __data__: item }) => ({
              tone: (item.fill ?? item.stroke).slice(6, -1), kind: item.mark.marktype, ...item.datum,
              rows: item.mark.marktype === "line" ? item.mark.items.map((each) => each.datum.y) : null,
            }))"""
        )

    def line(self, chart, tone):
        """The heights along a chart's first line of that colour."""
        return next(
            mark["rows"] for mark in self.marks(chart) if (mark["kind"], mark["tone"]) == ("line", tone)
        )

    def cut(self, across, down):
        """Click the map on /trees, at these shares of its width and height."""
        self.page.mouse.click(*self.pixel(across, down, "map"))
        return self.settle()

    def names(self, chart):
        """What is written on a chart, beside its curves."""
        return self.page.locator(f"#{chart} .labels span").all_text_contents()

    def in_sight(self, locator):
        """Whether all of it is within the window, and none of it is under a part that sticks to the top."""
        return locator.evaluate(
            """(it) => {
              const { top, bottom, left, width } = it.getBoundingClientRect();
              const over = document.elementFromPoint(left + width / 2, top + 2)?.closest(".top, .stage");
              return width > 0 && top >= 0 && bottom <= innerHeight && (!over || over.contains(it));
            }"""
        )

    def is_orange(self, x, y):
        """Whether the kNN map is painted orange at this pixel of the page."""
        return self.page.locator("#knn .mark-shape >> nth=1 >> path").evaluate(
            """(path, [x, y]) =>
              path.isPointInFill(new DOMPoint(x, y).matrixTransform(path.getScreenCTM().inverse()))""",
            [x, y],
        )

    def pixel(self, across, down, chart="knn"):
        box = self.page.locator(f"#{chart}").bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def rings(self):
        boxes = [
            ring.bounding_box() for ring in self.page.locator('#knn .mark-symbol [stroke="var(--ink)"]').all()
        ]
        return [(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) for box in boxes]


@pytest.fixture
def visit(page):
    return lambda address: Tab(page, address)
