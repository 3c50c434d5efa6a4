"""The examples and links in the README and the manual.

`python` blocks run in turn, sharing their names within a page. One that starts with `# NAME.py` is
also saved as that file, and a `diff` block that starts so changes lines of it. In `console` blocks
each `$ cipherwright` line runs, and must print the lines below it in order; `...` stands for
anything. It must exit with 0, unless its first line is an error.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import cipherwright as cw
import pytest
from conftest import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.S | re.M)


def patch(diff):
    name, *lines = diff.splitlines()
    path = Path(name.removeprefix("# "))
    text = path.read_text()
    old, new = ([line[1:] for line in lines if line[:1] == sign] for sign in "-+")
    for before, after in zip(old, new, strict=True):
        assert text.count(before) == 1, before
        text = text.replace(before, after)
    path.write_text(text)


def transcript(example, run):
    command, *expected = example.splitlines()
    program, *arguments = shlex.split(command)
    assert program == "cipherwright"
    result = run(*arguments)
    assert result.status == 0 or expected[0].startswith("cipherwright:"), result.err
    printed = iter(" ".join(row.split()) for row in (result.out + result.err).splitlines())
    for line in expected:
        pattern = re.escape(" ".join(line.split())).replace(r"\.\.\.", ".*")
        found = line.strip() in ("...", "") or any(re.fullmatch(pattern, row) for row in printed)
        assert found, f"{command}\ndoes not print\n{line}\nin\n{result.out}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, run, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            if saved := re.match(r"# (\w+\.py)\n", code):
                (tmp_path / saved[1]).write_text(code)
            exec(compile(code, page.name, "exec"), names)
        elif language == "diff":
            patch(code)
        elif language == "console":
            for example in re.split(r"^\$ ", code, flags=re.M)[1:]:
                transcript(example, run)


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    """Those that GitHub gives to the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub("`.*?`", "", prose(page)))
    return [((page.parent / name).resolve() if name else page, anchor) for name, anchor in found]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    readme = ROOT / "README.md"
    listed = {target for target, _ in links(readme)}
    assert [page.name for page in PAGES if page != readme and page.resolve() not in listed] == []


def test_our_side_of_the_sagemath_tables():
    rows = "\n".join(re.findall(r"^\|.*", prose(ROOT / "docs/sagemath.md"), re.M))
    ours = re.findall(r"`((?:\w+\()?(?:s|cw)[.(\[].*?)`", rows)
    assert len(ours) > 45
    for expression in ours:
        value = eval(expression, {"cw": cw, "s": cw.sbox("present"), "x": 1, "a": 2, "b": 3})
        assert value is not None, expression


def test_the_reference_is_up_to_date(tmp_path):
    subprocess.run([sys.executable, ROOT / "docs/reference/write.py", tmp_path], check=True)
    for name in ("commands.md", "api.md"):
        written, kept = ((folder / name).read_text("utf-8") for folder in (tmp_path, ROOT / "docs"))
        assert kept == written, "run `python docs/reference/write.py`"
