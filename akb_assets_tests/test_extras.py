import json
import shlex
import sys
from importlib.metadata import distribution

import pytest

from akb_assets.errors import how_to_install


@pytest.mark.parametrize(
    ("installer", "origin", "command"),
    [
        ("uv", {"vcs_info": {"vcs": "git"}}, ["uv", "pip", "install", "--python", sys.executable]),
        ("pip", {"archive_info": {}}, [sys.executable, "-m", "pip", "install"]),
        ("pip", None, [sys.executable, "-m", "pip", "install"]),
    ],
)
def test_without_a_checkout_the_extras_packages_are_named(
    tmp_path, monkeypatch, installer, origin, command
):
    record = tmp_path / "akb-0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text(distribution("akb").read_text("METADATA"))
    (record / "INSTALLER").write_text(f"{installer}\n")
    if origin:
        (record / "direct_url.json").write_text(json.dumps(origin))
    monkeypatch.syspath_prepend(tmp_path)

    *words, package = shlex.split(how_to_install("dask").split("`")[1])

    assert words == command
    assert package.startswith("distributed<")
