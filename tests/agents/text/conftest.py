import pytest

from support.chat_server import serving


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server(monkeypatch):
    with serving(monkeypatch) as server:
        yield server
