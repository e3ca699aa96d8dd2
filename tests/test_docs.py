"""The manual's examples run as printed."""

import re
import runpy
import shlex
import sys
import tomllib
from pathlib import Path

import pytest

from tests.compiled import ways

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# The examples that train for minutes are run only for a moment.
QUICK = dict.fromkeys(["meta_rl", "meta_rl_torch"], ("--steps=400", "--envs=4", "--tests=3"))


def name_of(path):
    return str(path.relative_to(ROOT))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_page_runs(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    namespace = {"__name__": "manual"}
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if file := re.match(r"# file: (\S+)\n", code):
            Path(file[1]).write_text(code[file.end() :], encoding="utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "console":
            for command in re.findall(r"^\$ combgym (.*)", code.replace("\\\n", ""), re.MULTILINE):
                status, output = cli(*shlex.split(command, comments=True))
                assert status == 0, f"combgym {command}\n{output}"


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub and the site make them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name_of)
def test_links_lead_somewhere(page):
    def leads_somewhere(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)]+)", prose(page))
    assert [link for link in links if not leads_somewhere(link)] == []


def test_the_site_lists_every_page():
    listed = re.findall(r"[\w/-]+\.md", (ROOT / "mkdocs.yml").read_text(encoding="utf-8"))
    docs = ROOT / "docs"
    assert {page.relative_to(docs).as_posix() for page in docs.rglob("*.md")} <= set(listed)


def test_pages_cited_in_the_source_exist():
    folders = ("agents", "benchmarks", "combgym", "examples", "tests")
    cited = {
        (name_of(source), page)
        for folder in folders
        for source in (ROOT / folder).rglob("*.py")
        for page in re.findall(r"\bdocs/[\w/-]+\.md", source.read_text(encoding="utf-8"))
    }
    assert cited
    assert {(source, page) for source, page in cited if not (ROOT / page).exists()} == set()


def test_the_citation_has_the_version_of_the_package():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    citation = (ROOT / "CITATION.cff").read_text(encoding="utf-8")
    assert re.findall(r"^version: (.*)", citation, re.MULTILINE) == [project["version"]]


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.py")), ids=name_of)
def test_example_runs(example, capsys, tmp_path, monkeypatch):
    if example.stem in ("adverts", "cascades", "first_loop"):  # long enough to repay compiling
        ways.as_for_users()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(example), *QUICK.get(example.stem, [])])
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out.strip()
