import stat

import pytest

from fhat import InputError
from fhat.tables.writing.files import atomic, check_output, write
from fhat.tables.writing.kinds import PAGE
from fhat.tables.writing.sheets import inert


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out.txt").write_text("<html>old")
    with pytest.raises(KeyboardInterrupt), atomic(path, PAGE) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [(found.name, found.read_text()) for found in tmp_path.iterdir()] == [("out.txt", "<html>old")]


def test_a_link_and_a_private_mode_survive(tmp_path):
    (real := tmp_path / "real.txt").touch(0o600)
    (link := tmp_path / "link.txt").symlink_to(real)
    write(link, "né", PAGE)
    assert (link.is_symlink(), real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == (
        True,
        "né".encode(),
        0o600,
    )


def test_outputs_that_are_refused(tmp_path):
    (tmp_path / "table.html").write_text("x,y\n")
    for output, message in [("table.html", "not an HTML"), (".", "is a folder"), ("no/out.csv", "no folder")]:
        with pytest.raises(InputError, match=message):
            check_output(tmp_path / output, PAGE)


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("=1+1", "'=1+1"),
        (" @a", "' @a"),
        ("-2+3", "'-2+3"),
        ("a;=1", "a;'=1"),
        ("-2.5", "-2.5"),
        ("A+", "A+"),
        ("-", "-"),
    ],
)
def test_only_what_could_run_is_marked_as_text(text, written):
    assert inert(text) == written
