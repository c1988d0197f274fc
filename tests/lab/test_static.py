import mimetypes

import httpx

from fhat.lab.app import application
from tests.lab.serving import running


def test_scripts_are_served_as_scripts_where_windows_calls_them_plain_text(tmp_path):
    mimetypes.add_type("text/plain", ".js")
    with running(application(tmp_path)) as address:
        script = httpx.get(f"{address}/static/common.js", trust_env=False)
    assert script.headers["content-type"].startswith("text/javascript")
