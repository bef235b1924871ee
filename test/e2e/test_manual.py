"""The manual is true: its commands run, its links lead somewhere, and its references are whole."""

import functools
import re

import dialect_page
import manual
import pytest
from product import ROOT, run


def by_name(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return manual.install(tmp_path_factory.mktemp("installed"))


@by_name([page for page in manual.PAGES if manual.runnable(page, ())])
def test_its_commands_run(page, prefix, tmp_path):
    manual.run_page(page, tmp_path, prefix)


@functools.cache
def help_of(*command):
    return run("tileloom", *command, "--help").stdout


def test_commands_that_cannot_run_here_have_real_flags():
    texts = [b.text for page in manual.PAGES for b in manual.blocks(page) if b.needs]
    lines = re.findall(r"^tileloom .*", "".join(texts).replace("\\\n", ""), re.MULTILINE)
    assert lines
    for line in lines:
        words = line.split()
        command = words[1:3] if f"\n  {' '.join(words[1:3])} " in help_of() else words[1:2]
        unquoted = re.sub(r"'.*?'|\".*?\"|#.*", "", line)
        known = re.findall(r"--[a-z-]+", help_of(*command))
        assert set(re.findall(r"--[a-z-]+", unquoted)) <= set(known), line


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@by_name(manual.PAGES)
def test_its_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_pass_is_listed_with_its_options():
    page = (ROOT / "docs/passes.md").read_text()
    rows = dict(re.findall(r"^\| `(df-[a-z-]+)` \|(.*?)\|", page, re.MULTILINE))
    assert set(rows) == set(re.findall(r"--(df-[a-z-]+)", run("tileloom-opt", "--help").stdout))
    api = (ROOT / "docs/c-api.md").read_text()
    for name, listed in rows.items():
        refusal = run("tileloom-opt", manual.STAND_INS["model.mlir"], f"--{name}=x", status=1)
        keys = set(re.findall("[a-z-]+", refusal.stderr.partition("'x'; use ")[2])) - {"or"}
        assert set(re.findall(r"`(.*?)`", listed)) == keys
        assert all(f"`{key}`" in api for key in keys - {"hw", "output"})


def test_the_dialect_page_is_current():
    is_current = dialect_page.PAGE.read_text() == dialect_page.page()
    assert is_current, "run test/e2e/dialect_page.py"
