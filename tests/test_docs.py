import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[1]
DOCS_DIRECTORY = REPOSITORY / "docs"
GENERATED_PAGES = runpy.run_path(str(DOCS_DIRECTORY / "generate.py"))["PAGES"]


@pytest.mark.parametrize("name", GENERATED_PAGES)
def test_generated_page_is_current(name):
    text = (DOCS_DIRECTORY / name).read_text(encoding="utf-8")
    assert text == GENERATED_PAGES[name](), "run docs/generate.py"


def test_each_command_has_an_example():
    sections = GENERATED_PAGES["commands.md"]().split("\n## `")[1:]
    assert sections and all("\n    lexcli " in section for section in sections)


def test_relative_links_resolve():
    for page in [*REPOSITORY.glob("*.md"), *DOCS_DIRECTORY.rglob("*.md")]:
        links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
        for path, anchor in links:
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
                assert anchor in slugs, f"{page.name} links to {path}#{anchor}"


@pytest.mark.skipif(sys.platform == "win32", reason="the guides use a POSIX shell")
@pytest.mark.parametrize("guide", sorted(DOCS_DIRECTORY.glob("guides/*.md")), ids=lambda p: p.stem)
def test_guide_examples_run(guide, tmp_path):
    blocks = re.findall(r"```(sh|python)\n(.*?)```", guide.read_text(encoding="utf-8"), re.DOTALL)
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    interpreters = {"sh": ["bash", "-euo", "pipefail"], "python": [sys.executable]}
    assert blocks
    for language, code in blocks:
        process = subprocess.run(
            [*interpreters[language], "-c", code],
            cwd=tmp_path,
            env=os.environ | {"PATH": search_path},
            capture_output=True,
            text=True,
        )
        assert process.returncode == 0, f"{code}\n{process.stderr}"
