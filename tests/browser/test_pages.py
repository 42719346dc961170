"""The built book, in headless Chromium with no network. Run `make book` first, then `make browse`."""

import os
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
import yaml
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
HTML = ROOT / "_build" / "html"
TOC = yaml.safe_load((ROOT / "_toc.yml").read_text())
PAGES = [TOC["root"], *(chapter["file"] for part in TOC["parts"] for chapter in part["chapters"])]
WIDTHS = {"desktop": 1400, "phone": 375}
RESIDUE = re.compile(
    rf"Traceback|Warning\b|\d+%\||it/s|\bnan\b|site-packages|/tmp/|{re.escape(str(ROOT))}|{re.escape(str(Path.home()))}/"
)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site():
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=HTML))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, site):
    """A page that may load nothing from elsewhere, and whose failures fail the test."""
    page, faults = browser.new_page(), []

    def refuse(route):
        faults.append(f"needs {route.request.url}")
        route.abort()

    page.route(lambda url: not url.startswith(site), refuse)
    page.on("response", lambda response: response.status >= 400 and faults.append(f"missing {response.url}"))
    page.on("pageerror", lambda error: faults.append(f"script error {error}"))
    yield page
    page.close()
    assert faults == []


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole(page, site, name, width):
    page.set_viewport_size({"width": WIDTHS[width], "height": 900})
    page.goto(f"{site}/{name}.html")
    article = page.locator("article.bd-article")
    expect(article.locator(".math:not(:has(mjx-container))")).to_have_count(0, timeout=20_000)
    assert article.locator("mjx-merror").count() == 0
    assert article.locator("img").evaluate_all("all => all.filter(i => !i.naturalWidth || !i.alt).length") == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= WIDTHS[width]
    assert "has not been executed" not in article.inner_text() or not name.startswith("notebooks")
    assert RESIDUE.findall(" ".join(article.locator(".cell_output").all_text_contents())) == []
    prose = " ".join(article.locator("p, figcaption, td").all_inner_texts())
    assert re.findall(r"\{cite|\{term|\$\$|\\frac|\]\(", prose) == []
    assert article.locator(".xref.myst, .problematic").count() == 0
    for link in map(urlparse, set(article.locator("a[href]").evaluate_all("all => all.map(a => a.href)"))):
        if link.hostname == "127.0.0.1":
            text = (HTML / unquote(link.path).lstrip("/")).read_text(errors="replace")
            assert not link.fragment or f'id="{unquote(link.fragment)}"' in text, link.geturl()
    if folder := os.environ.get("SERCOMP_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name.replace('/', '-')}-{width}.png"), full_page=True)


def test_search_finds_a_chapter(page, site):
    page.goto(f"{site}/search.html?q=swarm")
    expect(page.locator("#search-results a", has_text="The search").first).to_be_visible()


@pytest.mark.parametrize("name", ["fitness", "reject-option"])
def test_an_explorer_responds_to_each_slider(page, site, name):
    page.goto(f"{site}/notebooks/{name}.html")
    explorer = page.locator(".explorer")
    sliders = explorer.locator("input[type=range]").all()
    assert sliders
    for slider in sliders:
        seen, at_first = set(), slider.input_value()
        for end in ("min", "max"):
            slider.fill(slider.get_attribute(end))
            seen.add((explorer.locator(".reading").inner_text(), explorer.locator(".ring").get_attribute("style")))
        slider.fill(at_first)
        assert [len(set(side)) for side in zip(*seen, strict=True)] == [2, 2]
