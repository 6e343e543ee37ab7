"""Checks that the installed paynme serves this checkout's page. .ci/run runs it on the wheel."""

import sys
import tempfile
import urllib.request
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.browser import table_process
from support.paths import ROOT

PAGE = ROOT / "paynme_web/page"
fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open

with tempfile.TemporaryDirectory() as folder, table_process(folder) as (_, address):
    files = [path for path in PAGE.rglob("*") if path.is_file()]
    for path in files:
        assert fetch(address + path.relative_to(PAGE).as_posix()).read() == path.read_bytes(), path
    assert fetch(address).read() == (PAGE / "index.html").read_bytes()
    assert b"Pay Me" in fetch(address + "api/games", b"{}").read()
    print(f"The table serves its page: {len(files)} files.")
