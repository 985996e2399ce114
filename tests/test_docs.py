"""The examples in the manual run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from provefit._cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|sh|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def examples(page):
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language != "sh":
            yield language, code
        else:
            yield from ((language, line) for line in code.splitlines() if runs_here(line))


def runs_here(line):
    """The lab's commands have tests of their own, with smaller settings."""
    return line.startswith("provefit ") and not line.startswith("provefit lab")


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "toml":
            if named := re.match(r"# (\S+\.toml)\n", code):
                Path(named[1]).write_text(code, encoding="utf-8")
        else:
            arguments = shlex.split(code, comments=True)[1:]
            result = CliRunner().invoke(main, arguments, catch_exceptions=False)
            status = re.search(r"# exits with (\d)", code)
            assert result.exit_code == int(status[1] if status else 0), f"{code}\n{result.output}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`+[^`]*`+", "", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
