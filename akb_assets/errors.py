"""Errors meant for the user. Each front shows their message, never a traceback."""

import json
import shlex
import sys


class AkbError(Exception):
    """The request cannot be carried out. The message names the cause and the remedy."""


class UsageError(AkbError):
    """The call itself is wrong: an argument, an option or a setting."""


class NotFoundError(AkbError):
    """The id or name that was asked for is not held."""


class BadRecordError(AkbError):
    """One record cannot be taken in; those around it can. The message quotes none of its text."""


def how_to_install(extra: str) -> str:
    """Never `akb[extra]`: the name `akb` on a package index is not this project."""
    from importlib.metadata import distribution

    akb = distribution("akb")
    origin = json.loads(akb.read_text("direct_url.json") or "{}")
    if origin.get("dir_info", {}).get("editable"):
        return f"in AKB's checkout, run `uv sync --extra {extra}` or `pip install '.[{extra}]'`"
    # The wheel or the clone may be gone, so the extra's own packages are named.
    requirements = (each.partition(";") for each in akb.requires or ())
    packages = [name for name, _, marker in requirements if f"extra == '{extra}'" in marker]
    # An environment that uv made has no pip.
    if (akb.read_text("INSTALLER") or "").strip() == "uv":
        installer = ["uv", "pip", "install", "--python", sys.executable]
    else:
        installer = [sys.executable, "-m", "pip", "install"]
    return f"run `{shlex.join([*installer, *packages])}`"
