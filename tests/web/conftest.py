import os

import pytest

from support.browser import DESKTOP, chromium, find_chromium, table_process

AT_ONCE = '{"pace": "instant"}'
NO_BROWSER = "the browser tests need Chromium: install it, or name one in PAYNME_CHROMIUM"


@pytest.fixture(scope="module")
def browser():
    if find_chromium() is None:
        (pytest.fail if os.environ.get("PAYNME_NEED_BROWSER") else pytest.skip)(NO_BROWSER)
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("matches")


@pytest.fixture(scope="module")
def address(browser, folder):
    with table_process(folder) as (_, printed):
        yield printed


@pytest.fixture
def page(browser):
    """With agents that move at once. No script may fail, and nothing may come from elsewhere."""
    context = browser.new_context(viewport=DESKTOP, reduced_motion="reduce", has_touch=True)
    context.set_default_timeout(180_000)  # the first use compiles
    context.add_init_script(f"if (location.host) localStorage.paynme ??= '{AT_ONCE}'")
    faults = []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    context.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
    opened = context.new_page()
    yield opened
    complaint = opened.locator("#error:visible").all_inner_texts()
    context.close()
    assert not faults + complaint
