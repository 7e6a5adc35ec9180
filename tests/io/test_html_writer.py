"""The page of `wsd -f html`, parsed and in a browser."""

import io
import shutil
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexcli.io.html_writer import HtmlWriter
from lexcli.types import Passage

TEXT = "She sat on the bank of the river, and the river   gave up a blorft."
MARKUP = "</p><script>document.title='changed'</script><img src=x> &amp; \"bank\" <!--"


class ParsedPage(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags = []
        self.paragraphs = []
        self._is_in_paragraph = False
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        if tag == "p":
            self.paragraphs.append("")
            self._is_in_paragraph = True

    def handle_endtag(self, tag):
        self._is_in_paragraph &= tag != "p"

    def handle_data(self, data):
        if self._is_in_paragraph:
            self.paragraphs[-1] += data


def write_page(passages_with_records, input_name=None):
    file = io.StringIO()
    writer = HtmlWriter(file)
    for passage, records in passages_with_records:
        writer.write_passage(passage, records, input_name)
    writer.close()
    return file.getvalue()


def create_record(text, p=0.9):
    sense = dict.fromkeys(["sense_id", "lemma", "gloss"], text)
    return {"start": 0, "end": len(text), "pos": "noun", "p": p, **sense}


def test_page_has_the_text_as_written_and_each_gloss_once(run_cli):
    result = run_cli("wsd", "-f", "html", "--input-format", "lines", stdin=f"{TEXT}\n{MARKUP}\n")
    page = ParsedPage(result.out)
    assert page.paragraphs == [TEXT, MARKUP]
    assert page.tags.count("script") == 1 and "img" not in page.tags
    assert result.out.count("a large natural stream of water") == 1


def test_html_suffix_selects_the_format_and_files_get_headings(run_cli, write_file, tmp_path):
    paths = [write_file(TEXT, "a&b.txt"), write_file("A **bank** closed.", "c.md")]
    assert run_cli("wsd", "-i", paths[0], "-i", paths[1], "-o", tmp_path / "out.html").status == 0
    source = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "a&amp;b.txt</h2>" in source and "c.md</h2>" in source
    assert ParsedPage(source).paragraphs == [TEXT, "A bank closed."]


@given(st.text("<>&\"'/= ab;#!-{}", min_size=1))
def test_user_text_creates_no_element(text):
    page = ParsedPage(write_page([(Passage(text), [create_record(text)])], text))
    assert page.paragraphs == [text]
    assert page.tags == ParsedPage(write_page([(Passage("a"), [create_record("a")])], "a")).tags


def test_control_characters_are_escaped():
    source = write_page([(Passage("a\x1b[31m\u202e\ud800\tb"), [])])
    assert ParsedPage(source).paragraphs == ["a\\x1b[31m\\u202e\\ud800\tb"]


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (executable := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-quic"])


def test_browser_shows_senses_on_hover_tap_and_focus(run_cli, browser, tmp_path):
    path = tmp_path / "page.html"
    run_cli("wsd", "--input-format", "lines", "-o", path, stdin=f"{TEXT}\n{MARKUP}\n")
    page = browser.new_page(has_touch=True, viewport={"width": 360, "height": 640})
    request_urls = []
    errors = []
    page.on("request", lambda request: request_urls.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", errors.append)
    page.goto(path.as_uri())
    tooltip = page.get_by_role("tooltip")
    targets = page.locator("main span")
    assert tooltip.is_hidden()

    targets.filter(has_text="bank").first.hover()
    assert "sloping land" in tooltip.inner_text() and "bank%1:17:01::" in tooltip.inner_text()
    page.keyboard.press("Escape")
    assert tooltip.is_hidden()

    page.keyboard.press("Tab")
    assert "sit (verb)" in tooltip.inner_text()
    page.keyboard.press("ArrowRight")
    assert "bank (noun)" in tooltip.inner_text()
    page.keyboard.press("Escape")

    targets.filter(has_text="gave up").tap()
    assert tooltip.inner_text().count("give up (verb)") > 1
    box = tooltip.bounding_box()
    assert box["x"] >= 0 and box["x"] + box["width"] <= 360
    page.locator("header").tap(position={"x": 2, "y": 2})
    assert tooltip.is_hidden()

    assert page.locator("p").all_inner_texts() == [TEXT, MARKUP]
    assert (page.title(), request_urls, errors) == ("Word senses", [path.as_uri()], [])


def test_browser_marks_doubtful_words_by_shape(browser):
    page = browser.new_page()
    page.set_content(write_page((Passage(MARKUP), [create_record(MARKUP, p)]) for p in (0.3, 0.9)))
    targets = page.locator("main span")
    styles = targets.evaluate_all("all => all.map(e => getComputedStyle(e).textDecorationStyle)")
    assert styles == ["wavy", "solid"]
    targets.first.focus()
    assert page.get_by_role("tooltip").inner_text().count(MARKUP) == 3
