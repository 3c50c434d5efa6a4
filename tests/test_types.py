"""The types that the package ships. `make lint` checks typed_use.py against them."""

import subprocess

import pytest
import typed_use
from conftest import ROOT


def test_the_typed_script_runs():
    typed_use.analyse()
    typed_use.encrypt()
    assert typed_use.toy.decrypt(b"ke", typed_use.toy.encrypt(b"ke", b"ab")) == b"ab"


def test_the_wheel_gets_the_marker_and_the_stubs(needs):
    """Maturin packs every file of `python-source` that git does not ignore and no rule excludes."""
    needs("git")
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    rules = (ROOT / "pyproject.toml").read_text().split("[tool.maturin]")[1].split("\n[")[0]
    assert 'python-source = "python"' in rules and "exclude" not in rules
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "python"]
    packed = {ROOT / name for name in subprocess.check_output(command, cwd=ROOT, text=True).split()}
    package = ROOT / "python/cipherwright"
    assert {package / "py.typed", package / "_native.pyi", *package.rglob("*.pyi")} <= packed
