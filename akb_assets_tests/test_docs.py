"""The manual must match the product."""

import re
import shlex
from pathlib import Path

from akb_assets.settings import setting_names

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_every_setting_is_documented_and_no_other():
    page = (ROOT / "docs/settings.md").read_text()
    assert set(re.findall(r"^\| `([\w.]+)` \|", page, re.M)) == setting_names()


def test_the_readmes_commands_run(akb):
    lines = re.findall(r"^akb .*", (ROOT / "README.md").read_text(), re.M)
    assert len(lines) >= 5
    for line in lines:
        assert akb.run(*shlex.split(line, comments=True)[1:]).stdout.strip(), line


def test_links_lead_somewhere():
    links = [
        (page.name, target)
        for page in PAGES
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
        if not (page.parent / target).exists()
    ]
    assert links == []
