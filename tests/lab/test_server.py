import contextlib
import io
import random
import re
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from html import unescape

import httpx
import numpy as np
import pytest

from fhat import InputError
from fhat.lab import server
from fhat.lab.app import EXPLAINERS
from fhat.lab.controls import Choice, Redraw, Slider
from fhat.lab.layout import PAGES


@pytest.fixture
def client(lab):
    with httpx.Client(base_url=lab, timeout=120, trust_env=False) as client:
        yield client


def any_settings(page, chance, pick=random.Random.choice):
    choices = {
        Slider: lambda it: it.stops,
        Choice: lambda it: list(it.options),
        Redraw: lambda it: range(1000),
    }
    return {it.name: pick(chance, choices[type(it)](it)) for it in page.controls if type(it) in choices}


def test_the_first_page_is_knn_and_every_page_is_served(client):
    assert client.get("/").headers["location"] == "/knn"
    for address in PAGES:
        assert client.get(address).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.test"},
        {"Host": "127.0.0.1.example.test"},
        {"Origin": "https://example.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ],
)
def test_other_sites_are_refused(client, headers):
    assert client.get("/api/knn", headers=headers).status_code == 403
    assert client.post("/api/tables", content=b"a,b\n1,2\n", headers=headers).status_code == 403


def test_its_own_pages_and_links_from_elsewhere_are_let_in(client, lab):
    assert client.get("/api/knn", headers={"Origin": lab, "Sec-Fetch-Site": "same-origin"}).status_code == 200
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document", "Host": "localhost:8642"}
    assert client.get("/knn?k=1", headers=link).status_code == 200


@pytest.mark.parametrize(
    "query",
    [
        "knn?n=1000000", "knn?k=0", "knn?k=nan", "knn?overlap=inf", "knn?rule=forest", "knn?seed=-1",
        "knn?added=0_1", "knn?added=2_0_0", "knn?moved=0_1e9_0", "knn?added=" + "_".join(["0"] * 303),
        "knn?removed=400", "knn?n=20&removed=" + "_".join(map(str, range(20))),
        "knn/pointed?x=1", "bias-variance?degree=99", "dimensions?p=1e6", "train-test?test=0",
        "trees?cuts=3_0_0", "trees/pointed?x=1", "penalties?penalty=0",
    ],
    ids=lambda query: query[:30],
)  # fmt: skip
def test_a_control_outside_its_limits_is_refused_in_words(client, query):
    reply = client.get(f"/api/{query}")
    assert reply.status_code == 400
    assert re.search("Give a number|Choose from|at most|under 3 points", reply.json()["error"])


def test_twenty_clients_moving_sliders_at_once_each_get_their_own_answer(lab):
    def wander(number):
        chance, page = random.Random(number), EXPLAINERS[number % len(EXPLAINERS)]
        with httpx.Client(base_url=lab, timeout=120, trust_env=False) as client:
            for step in range(4):
                ends = (lambda chance, stops: chance.choice([stops[0], stops[-1]]),) if step < 2 else ()
                settings = any_settings(page, chance, *ends)
                reply = client.get(f"/api/{page.slug}", params=settings).raise_for_status().json()
        return page, settings, reply

    with ThreadPoolExecutor(20) as pool:
        for page, settings, reply in pool.map(wander, range(20)):
            alone = page.view(page.state({name: str(value) for name, value in settings.items()}))
            assert (reply["text"], reply["python"]) == (alone.text, alone.python)


SHOWN = {
    "knn": "knn-train knn-test rule-train rule-test bayes",
    "bias-variance": "bias2 variance noise test bias2-here variance-here",
    "dimensions": "edge nearest shell spread knn linear",
    "train-test": "true lowest highest claimed delivered",
    "penalties": "lasso ridge spline spline-beyond polynomial polynomial-beyond",
    "trees": "train test bayes differ",
}


@pytest.mark.parametrize("page", EXPLAINERS, ids=lambda page: page.slug)
def test_the_python_on_a_page_prints_the_pages_figures(client, page):
    links = re.findall(r'class="attempt" href="\?(.*?)"', client.get(f"/{page.slug}").text)
    others = [str(httpx.QueryParams(any_settings(page, random.Random(seed)))) for seed in range(3)]
    for query in [
        *map(unescape, links[-2:]),
        *others,
        "moved=3_0.5_0.25_399_1_1&removed=2_7&added=0_1_1&rule=qda",
    ]:
        reply = client.get(f"/api/{page.slug}?{query}").json()
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(reply["python"], {})
        shown = [float(reply["text"][name].rstrip("%")) for name in SHOWN[page.slug].split()]
        found = [float(figure) for figure in re.findall(r"\d+\.\d+", printed.getvalue())]
        assert found[: len(shown)] == shown


@pytest.mark.parametrize("k", [1, 4, 15, 69])
def test_the_drawn_regions_are_where_the_neighbours_vote_that_way(client, k):
    from sklearn.neighbors import KNeighborsClassifier

    drawing = client.get("/api/knn", params={"k": k}).json()["figures"]["knn"]
    points = [(point["x"], point["y"]) for point in drawing["blues"] + drawing["oranges"]]
    labels = [0] * len(drawing["blues"]) + [1] * len(drawing["oranges"])
    places = np.array(points) + np.random.default_rng(0).normal(0, 0.2, (5, len(points), 2))
    places = places.reshape(-1, 2).clip(*np.transpose([drawing["across"], drawing["up"]]))
    x, y = places.T[:, :, None]
    crossings = 0
    for ring in map(np.array, drawing["orange_region"][0]["coordinates"]):
        (x0, y0), (x1, y1) = ring[:-1].T, ring[1:].T
        left = ((x1 - x0) * (y - y0) > (x - x0) * (y1 - y0)) == (y1 > y0)
        crossings += (((y0 > y) != (y1 > y)) & left).sum(axis=1)
    orange = KNeighborsClassifier(k).fit(points, labels).predict_proba(places)[:, 1]
    assert np.mean(((crossings % 2 == 1) == (orange > 0.5))[orange != 0.5]) > 0.97


def test_it_listens_on_loopback_and_a_busy_port_gets_the_next_or_a_message(monkeypatch):
    with server.listen(0) as first:
        host, port = first.getsockname()
        assert host == "127.0.0.1"
        with pytest.raises(InputError, match=f"port {port}: another program is using it"):
            server.listen(port)
        monkeypatch.setattr(server, "USUAL_PORT", port)
        with server.listen() as second:
            assert port < second.getsockname()[1] < port + 50


def test_the_command_opens_the_browser_on_the_table_and_stops_cleanly(tmp_path, monkeypatch):
    table, opened, scratch = tmp_path / "cars.csv", tmp_path / "opened", tmp_path / "scratch"
    table.write_text("a,b\n1,2\n3,5\n")
    scratch.mkdir()
    monkeypatch.setenv("BROWSER", f"sh -c 'echo %s > {opened}'")
    monkeypatch.setenv("TMPDIR", str(scratch))
    command = [sys.executable, "-m", "fhat", "lab", table, "--port", "0", "--data-dir", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().split()[-1]
            about = httpx.get(address.replace("/table?table=", "/api/tables/"), timeout=60, trust_env=False)
            assert (about.json()["name"], about.json()["rows"]) == ("cars.csv", 2)
            deadline = time.monotonic() + 20
            while not (opened.exists() and opened.read_text()) and time.monotonic() < deadline:
                time.sleep(0.05)
            assert opened.read_text().strip() == address
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (0, "")
    assert table.exists() and not list(scratch.iterdir())


def test_the_command_names_a_missing_table_and_a_busy_port(run_fhat):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        for words, cause in (
            (["gone.csv"], "no file gone.csv"),
            (["--port", busy.getsockname()[1]], "another program"),
        ):
            done = run_fhat("lab", "--no-browser", *words)
            assert done.returncode == 2 and cause in done.stderr
