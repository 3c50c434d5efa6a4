import importlib.util
import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from cipherwright import _native
from cipherwright._cli.main import main
from hypothesis import settings

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the long reproductions")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        long = [item for item in items if item.get_closest_marker("full")]
        config.hook.pytest_deselected(items=long)
        items[:] = [item for item in items if item not in long]


def pytest_configure(config):
    config.addinivalue_line("markers", "full: runs only with --full")


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """Each test starts from nothing, and leaves the user's cache alone."""
    folder = tmp_path_factory.getbasetemp() / "caches" / os.urandom(8).hex()
    monkeypatch.setenv("CIPHERWRIGHT_CACHE", str(folder))
    return folder


@pytest.fixture(params=_native.backends())
def backend(request, monkeypatch):
    """Forces each back end that this processor has."""
    monkeypatch.setenv("CIPHERWRIGHT_BACKEND", request.param)
    assert _native.backend() == request.param
    return request.param


@pytest.fixture(scope="session")
def needs():
    """Skips a test whose programs or module are missing, and says which. In CI it fails instead."""

    def call(*programs, module=None):
        missing = [program for program in programs if not shutil.which(program)]
        missing += [module] if module and not importlib.util.find_spec(module) else []
        if missing:
            leave = pytest.fail if os.environ.get("CIPHERWRIGHT_ALL_TOOLS") else pytest.skip
            leave(f"needs {', '.join(missing)}")

    return call


@pytest.fixture
def run(capsys):
    """Runs the command line in this process."""

    def call(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        document = json.loads(out) if "--json" in arguments and out else None
        return SimpleNamespace(status=status, out=out, err=err, json=document)

    return call


@pytest.fixture
def refused(run):
    """Runs a command that must fail with one line and status 2, and returns the line."""

    def call(*arguments):
        result = run(*arguments)
        assert (result.status, result.out, result.err.count("\n")) == (2, "", 1), result
        return result.err

    return call
