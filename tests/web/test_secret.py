"""The secret in the table's address."""

import os
import webbrowser

import pytest
from starlette.testclient import TestClient

from paynme_web import _server
from paynme_web._api import CALLS, Api
from paynme_web._files import Files
from paynme_web._matches import Matches
from paynme_web._offer import Offer
from paynme_web._secret import open_in_browser, secret_of

posix = pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")


def test_every_request_needs_the_secret(tmp_path):
    offer = Offer([], {})
    app = _server.make_app(Api(offer, Matches(tmp_path, offer), Files(tmp_path, [])), "s3")
    http = TestClient(app, base_url="http://127.0.0.1:8313")
    for start in ("", "/s", "/s33", "/é", "/api/s3"):
        for path in ("", "main.js", *(f"api/{name}" for name in (*CALLS, "status", "upload"))):
            answer = http.request("POST" if "api" in path else "GET", f"{start}/{path}")
            assert answer.status_code == 403 and "that paynme table printed" in answer.text
    page = http.get("/s3", headers={"sec-fetch-site": "cross-site"})
    assert page.url.path == "/s3/" and "<title>paynme" in page.text and not page.cookies


@posix
def test_it_is_kept_only_while_it_is_whole_and_private(tmp_path):
    file, other = tmp_path / ".secret", tmp_path / "other"

    def link():
        file.rename(other)
        file.symlink_to(other)

    for spoil in (lambda: file.chmod(0o640), lambda: file.write_text(""), link, file.unlink):
        secret = secret_of(tmp_path)
        assert secret_of(tmp_path) == secret and file.lstat().st_mode & 0o777 == 0o600
        spoil()
        assert secret_of(tmp_path) != secret
    assert secret_of(tmp_path / "unwritable") != secret_of(tmp_path / "unwritable")


@posix
def test_it_is_not_on_the_browsers_command_line(tmp_path, monkeypatch):
    opened, file = [], tmp_path / ".open.html"
    monkeypatch.setattr(webbrowser, "open", opened.append)
    open_in_browser(tmp_path, "http://127.0.0.1:8313/s3/")
    assert opened == [file.as_uri()] and file.stat().st_mode & 0o777 == 0o600
    assert "url=http://127.0.0.1:8313/s3/" in file.read_text()
