import gc
import os
import shutil
from pathlib import Path

import dagster as dg
import pytest
from hypothesis import settings

from akb_assets.bundled_files import bundled
from akb_assets.defs import running
from akb_assets.door.intake import SAMPLE
from akb_assets_tests.driving import Akb

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# As the `akb` command does: a collection walks all that the test modules have imported.
gc.set_threshold(100_000)


@pytest.fixture(scope="session")
def corpus():
    """The folder of public traces and documents that AKB_CORPUS names."""
    if not os.environ.get("AKB_CORPUS"):
        pytest.skip("AKB_CORPUS is not set")
    return Path(os.environ["AKB_CORPUS"])


@pytest.fixture(autouse=True)
def _own_settings(tmp_path, monkeypatch):
    """No test sees the developer's akb.toml or variables, or writes outside its own folder."""
    for name in list(os.environ):
        if name.startswith(("AKB_", "OPENAI_")) and name != "AKB_CORPUS":
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _history_in_memory(request, monkeypatch):
    """Writing Dagster's run history to the disk takes half of a small build."""
    if not request.node.get_closest_marker("history_on_disk"):
        monkeypatch.setattr(running, "open_history", lambda _: dg.DagsterInstance.ephemeral())


@pytest.fixture
def akb(tmp_path):
    """The command line, on an empty workdir."""
    return Akb(tmp_path / "workdir")


@pytest.fixture(scope="session")
def _built_sample(tmp_path_factory):
    built = Akb(tmp_path_factory.mktemp("sample") / "workdir")
    built.json("build", bundled(SAMPLE))
    return built.workdir


@pytest.fixture
def built(_built_sample, tmp_path):
    """The command line, on a workdir whose default workspace has the sample's episodes built."""
    return Akb(shutil.copytree(_built_sample, tmp_path / "built"))
