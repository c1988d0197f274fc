import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

import fhat
from fhat.explain.effects import effect
from fhat.plain import width_of
from fhat.present.figures import naming
from fhat.present.study.figures import effect_panels

ASKED = "How satisfied were you with the service that you received: "
SPILL = """() => Math.max(...[...document.querySelectorAll('svg text')].map(text => {
    const own = text.getBoundingClientRect(), all = text.ownerSVGElement.getBoundingClientRect();
    return Math.max(all.left - own.left, own.right - all.right, all.top - own.top, own.bottom - all.bottom);
}))"""


def test_a_short_name_is_kept_and_a_long_one_keeps_what_sets_it_apart():
    assert naming.labels(["age", "age", 3]) == ["age", "age", "3"]
    speed, price = naming.labels([ASKED + "speed", ASKED + "price"])
    assert speed.startswith("How") and speed.endswith("speed") and price.endswith("price")
    kinds = ["permanent", "temporary"]
    labels = naming.labels(f"Employed full time, {kind} contract" for kind in kinds)
    assert all(kind in label for kind, label in zip(kinds, labels, strict=True))


@given(st.lists(st.text("ab 年", max_size=3).map(lambda core: "x" * 15 + core + "y" * 15), max_size=9))
def test_labels_fit_and_stay_distinct(names):
    labels = naming.labels(names)
    assert len(set(labels)) == len(set(names))
    assert all(width_of(label) <= naming.LABEL for label in labels)


@given(st.text("ab 年_", max_size=200))
def test_a_title_fits_on_two_lines(text):
    title = naming.title(text)
    lines = [title] if isinstance(title, str) else title
    assert len(lines) <= 2
    assert all(width_of(line) <= naming.TITLE for line in lines)


def test_long_names_stay_inside_their_figures_and_can_be_told_apart(browser):
    random = np.random.default_rng(0)
    speed, price, noise = random.normal(size=(3, 200))
    jobs = random.choice(["Employed full time, permanent contract", "Retired"], 200)
    target = "Overall, how likely are you to recommend us to a friend or a colleague?"
    table = pd.DataFrame({ASKED + "speed": speed, ASKED + "price": price, "job": jobs})
    study = fhat.compare(table.assign(**{target: speed + price + noise}), target, models=["linear"])
    charts = [
        study.plot("importance"),
        study.plot("effects"),
        study.plot("residuals"),
        *effect_panels(
            study.inspect(), [effect(study.inspect().replay, name) for name in (ASKED + "speed", "job")]
        ),
    ]
    page = browser.new_page()
    page.set_content("".join(chart.svg() for chart in charts))
    assert page.evaluate(SPILL) <= 1
    names = page.locator("svg").first.locator("text").all_text_contents()
    assert {"speed", "price"} <= {name[-5:] for name in names}
