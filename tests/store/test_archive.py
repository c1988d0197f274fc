import io
import json
import random
import signal
import subprocess
import sys
import tracemalloc
import zipfile
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import fhat
from fhat.models import registry
from fhat.models.protocol.path import Path as ModelPath
from fhat.models.protocol.path import Prediction
from fhat.store import archive
from tests.store import examples

FORMAT_1, FORMAT_2 = (Path(__file__).parent / name for name in ("format1", "format2"))
fitted = cache(examples.fitted)


def unpacked(name):
    """The oldest file of this example."""
    oldest = FORMAT_1 if (FORMAT_1 / f"{name}.fhat").exists() else FORMAT_2
    with zipfile.ZipFile(oldest / f"{name}.fhat") as source:
        members = {member: source.read(member) for member in source.namelist()}
    return json.loads(members.pop("model.json")), members


def packed(path, document, members):
    with zipfile.ZipFile(path, "w") as target:
        for name, content in {"model.json": json.dumps(document), **members}.items():
            target.writestr(name, content)
    return path


def test_the_examples_cover_every_model():
    assert {
        options.get("model", options.get("use", "linear")) for options in examples.MODELS.values()
    } == set(registry.names())


@pytest.mark.parametrize("name", examples.MODELS)
def test_a_model_is_the_same_after_saving_and_loading(name, tmp_path):
    model = fitted(name)
    model.save(tmp_path / "first.fhat")
    loaded = fhat.load(tmp_path / "first.fhat")
    assert examples.answers(loaded) == examples.answers(model)
    assert np.array_equal(loaded.predict(examples.training()), model.predict(examples.training()))
    assert loaded.to_dict() == model.to_dict()
    assert str(loaded.summary()) == str(model.summary())
    loaded.save(tmp_path / "second.fhat")
    assert (tmp_path / "second.fhat").read_bytes() == (tmp_path / "first.fhat").read_bytes()


@pytest.mark.parametrize(
    "path",
    sorted([*FORMAT_1.glob("*.fhat"), *FORMAT_2.glob("*.fhat")]),
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
def test_each_format_still_gives_the_answers_that_it_gave_when_saved(path):
    model, expected = fhat.load(path), json.loads(path.with_name("answers.json").read_text())[path.stem]
    found = examples.answers(model)
    if expected["probabilities"] is None:
        assert found["predictions"] == pytest.approx(expected["predictions"], rel=1e-9)
    else:
        assert found["predictions"] == expected["predictions"]
        np.testing.assert_allclose(found["probabilities"], expected["probabilities"], atol=1e-9)
    assert "60 rows" in " ".join(str(model.summary()).split())


def test_a_formula_of_format_1_keeps_its_coefficients_and_intervals():
    import pandas as pd
    import statsmodels.formula.api as smf

    table = pd.DataFrame(examples.training())
    table["bin"] = pd.cut(table.b, 3)
    theirs = smf.ols("np.log(y) ~ a + I(a**2) + bin + g * a", table).fit()
    model = fhat.load(FORMAT_1 / "formula.fhat")
    band = theirs.get_prediction(table).summary_frame()
    np.testing.assert_allclose(model.intervals(examples.training()).to_numpy(), band.to_numpy(), rtol=1e-8)
    assert model.summary().statistics["r_squared"] == pytest.approx(theirs.rsquared)


@pytest.mark.parametrize("name", examples.MODELS)
def test_only_knn_and_landmarks_are_as_long_as_the_table(name):
    document, _ = unpacked(name)
    document["model"].pop("background", None)  # stand-ins, whose columns are shuffled apart from each other
    shapes = [node[key] for node, key in slots(document) if key == "shape"]
    assert any(60 in shape for shape in shapes) == name.startswith(("knn", "kernel"))


def test_a_foreign_file_is_refused(tmp_path):
    other = io.BytesIO()
    np.savez(other, x=np.zeros(3))
    for content in (b"", b"a,b\n1,2\n", b"\x80\x04K\x01.", other.getvalue()):
        (tmp_path / "m.fhat").write_bytes(content)
        with pytest.raises(fhat.InputError, match="is not an fhat model file"):
            fhat.load(tmp_path / "m.fhat")
    with pytest.raises(fhat.InputError, match=r'There is no file .* Did you mean "m\.fhat"'):
        fhat.load(tmp_path / "n.fhat")


def test_a_file_cut_anywhere_is_refused(tmp_path):
    whole = (FORMAT_1 / "knn.fhat").read_bytes()
    for length in [*range(2, len(whole), 97), len(whole) - 1]:
        (tmp_path / "m.fhat").write_bytes(whole[:length])
        with pytest.raises(fhat.InputError, match="is damaged: it is cut short"):
            fhat.load(tmp_path / "m.fhat")


@pytest.mark.parametrize(
    "change",
    [
        lambda document: document.update(version=archive.VERSION + 1),
        lambda document: document["model"].update(name="transformer"),
        lambda document: document["model"].update(calibration=1),
        lambda document: document["model"]["path"].update(kind="Transformer"),
    ],
)
def test_a_newer_file_says_to_upgrade(change, tmp_path):
    document, members = unpacked("ridge")
    change(document)
    with pytest.raises(fhat.InputError, match="upgrade fhat"):
        fhat.load(packed(tmp_path / "m.fhat", document, members))


def test_a_field_with_a_default_may_be_absent(tmp_path):
    document, members = unpacked("ridge")
    del document["model"]["formula"]
    assert fhat.load(packed(tmp_path / "m.fhat", document, members)).fitted.formula == ""


@pytest.mark.parametrize(
    ("field", "value"), [("targets", 3), ("targets", -1), ("values", 61), ("points", np.nan)]
)
def test_values_that_would_lead_a_kernel_astray_are_refused(field, value, tmp_path):
    document, members = unpacked("knn-classes")
    entry = document["model"]["path"][field]
    values = np.frombuffer(members[entry["array"]], entry["type"]).copy()
    values[0] = value
    with pytest.raises(fhat.InputError, match="do not fit the rest"):
        fhat.load(packed(tmp_path / "m.fhat", document, members | {entry["array"]: values.tobytes()}))


def test_a_stated_size_takes_no_memory(tmp_path):
    document, members = unpacked("ridge")
    document["model"]["low"]["shape"] = [100_000, 100_000]
    path = packed(tmp_path / "m.fhat", document, members)
    fhat.load(FORMAT_1 / "ridge.fhat")
    tracemalloc.start()
    with pytest.raises(fhat.InputError, match="not of its stated size"):
        fhat.load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


def test_the_size_limit_holds_for_reading_and_writing(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MOST_BYTES", 1000)
    with pytest.raises(fhat.InputError, match="limit for a model file"):
        fhat.load(FORMAT_1 / "knn.fhat")
    with pytest.raises(fhat.InputError, match="limit for a model file"):
        fitted("knn").save(tmp_path / "m.fhat")
    assert not list(tmp_path.iterdir())


def test_a_changed_byte_is_refused_or_changes_nothing(tmp_path):
    chance = random.Random(0)
    for name in ("knn-classes", "formula"):
        whole = (FORMAT_1 / f"{name}.fhat").read_bytes()
        expected = examples.answers(fhat.load(FORMAT_1 / f"{name}.fhat"))
        for _ in range(300):
            changed = bytearray(whole)
            changed[chance.randrange(len(whole))] ^= 1 << chance.randrange(8)
            (tmp_path / "m.fhat").write_bytes(changed)
            with suppress(fhat.InputError):
                assert examples.answers(fhat.load(tmp_path / "m.fhat")) == expected


def slots(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


@pytest.mark.parametrize("name", examples.MODELS)
def test_an_edited_document_ends_in_a_refusal_or_an_answer_for_every_row(name, tmp_path):
    chance = random.Random(name)
    odd = [
        None,
        True,
        0,
        1,
        -1,
        2,
        10**30,
        0.5,
        "nan",
        "",
        "number",
        "whole",
        "Constant",
        [],
        {},
        [[]],
        ["a"],
    ]
    refused = 0
    for _ in range(120):
        document, members = unpacked(name)
        places = list(slots(document))
        (node, key), (other, other_key) = chance.sample(places, 2)
        match chance.randrange(4):
            case 0:
                del node[key]
            case 1:
                node[key] = json.loads(json.dumps(other[other_key]))
            case 2:
                arrays = [(at, by) for at, by in places if isinstance(at[by], dict) and "array" in at[by]]
                (node, key), (other, other_key) = chance.sample(arrays, 2)
                node[key], other[other_key] = other[other_key], node[key]
            case _:
                node[key] = chance.choice(odd)
        try:
            with np.errstate(all="ignore"):
                answer = fhat.load(packed(tmp_path / "m.fhat", document, members)).answer(examples.NEW_ROWS)
            assert len(answer.predictions) == 4
        except fhat.InputError:
            refused += 1
    assert refused > 60


def test_a_new_kind_of_path_needs_no_change_to_the_store(tmp_path):
    @dataclass(frozen=True, eq=False)
    class Weighted(ModelPath):
        weights: np.ndarray

        def predict(self, rows):
            return Prediction((self.weights @ rows.numbers)[:, None, None])

    base = fitted("baseline").fitted
    path = Weighted(base.path.values, base.path.df, np.array([1.0, 10.0]))
    archive.write(tmp_path / "m.fhat", replace(base, path=path))
    assert fhat.load(tmp_path / "m.fhat").predict({"a": 1, "b": 2, "g": "west", "flag": True}) == [21]


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_kill_during_a_save_leaves_the_old_file_whole(tmp_path):
    target, old = tmp_path / "m.fhat", (FORMAT_1 / "linear.fhat").read_bytes()
    target.write_bytes(old)
    program = f"""
import os, signal, zipfile, fhat
model, write = fhat.load({str(FORMAT_1 / "ridge.fhat")!r}), zipfile.ZipFile.writestr
def dying(archive, member, *rest):
    write(archive, member, *rest)
    if member.filename == "arrays/2":
        archive.fp.flush()
        os.kill(os.getpid(), signal.SIGKILL)
zipfile.ZipFile.writestr = dying
model.save({str(target)!r})
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -signal.SIGKILL
    assert target.read_bytes() == old
