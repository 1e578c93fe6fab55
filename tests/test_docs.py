"""Runs the manual: each page's Python blocks and `tanner` commands, in order, in a folder of its own."""

import operator
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import tanner

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run -->\s*)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def run_shell(line, cli):
    words = shlex.split(line, comments=True)
    if words[:1] == ["tanner"] and not {"|", "<", ">"} & set(words):
        outcome = cli(*words[1:])
        assert outcome.status == 0, f"{line}: {outcome.err}"
    elif words:
        define = f'tanner() {{ {shlex.quote(sys.executable)} -m tanner "$@"; }}'
        subprocess.run(["bash", "-eo", "pipefail", "-c", f"{define}\n{line}"], check=True)


@pytest.mark.slow
@every_page
def test_the_code_of_a_page_runs(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for is_skipped, language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python" and not is_skipped:
            exec(compile(code, str(page), "exec"), namespace)
        elif language == "sh" and not is_skipped:
            for line in code.replace("\\\n", " ").splitlines():
                run_shell(line, cli)


@every_page
def test_links_lead_somewhere(page):
    text = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", re.sub(r"`.*?`", "", text)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", title.lower().replace(" ", "-")) for title in headings]


@pytest.mark.parametrize("name", tanner.__all__)
def test_a_public_name_is_documented(name):
    public = getattr(tanner, name)
    assert public.__doc__
    if name.islower() and callable(public):
        assert ">>>" in public.__doc__


def test_the_mathematics_names_functions_and_tests_that_exist():
    tests = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    page = (ROOT / "docs" / "mathematics.md").read_text(encoding="utf-8")
    rows = re.findall(r"\| `([\w.]+)` \| (`test_.*) \|$", page, re.MULTILINE)
    assert len(rows) == page.count("| `test_")
    for function, checks in rows:
        assert callable(operator.attrgetter(function)(tanner))
        assert all(f"def {name}(" in tests for name in re.findall(r"\w+", checks))
