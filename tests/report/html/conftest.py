import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )


@pytest.fixture
def browse(browser):
    """Opens a file. The test fails if the page logs anything, or requests anything but itself."""
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
    events = []

    def open_file(path, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("request", lambda r: r.url.startswith(path.as_uri()) or events.append(r))
        page.on("pageerror", lambda error: events.append(error))
        page.on("console", lambda message: events.append(message))
        page.goto(path.as_uri())
        return page

    yield open_file
    context.close()
    assert not events


@pytest.fixture
def list_page(urlreport, tmp_path):
    """Writes the page on a list of URLs, and returns its path."""

    def write(urls, name="urls.txt"):
        assert urlreport({name: "\n".join(urls)}, "-o", "report.html").status == 0
        return tmp_path / "report.html"

    return write
