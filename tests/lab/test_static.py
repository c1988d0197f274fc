import mimetypes

from starlette.testclient import TestClient

from fhat.lab.app import application


def test_scripts_are_served_as_scripts_where_windows_calls_them_plain_text(tmp_path):
    mimetypes.add_type("text/plain", ".js")
    with TestClient(application(tmp_path), base_url="http://127.0.0.1") as client:
        assert client.get("/static/common.js").headers["content-type"].startswith("text/javascript")
