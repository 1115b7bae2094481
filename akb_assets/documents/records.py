"""Documents as readers find them, as they are listed, and as passages; and the report on adding."""

from pathlib import PurePosixPath
from typing import Any

from msgspec import Struct, field

from akb_assets.door.report import MAX_LISTED_PROBLEMS, Problem

CONVERSATIONS = frozenset({"slack", "ticket", "message"})
"""The kinds in which people talk. The rest: markdown, text, notion, html, pdf and record."""


Record = dict[str, Any]


def text_in(record: Record, *keys: str) -> str:
    """The first of these fields that holds text or a number."""
    for key in keys:
        if type(value := record.get(key)) in (str, int, float) and (text := str(value).strip()):
            return text
    return ""


def dicts_in(value: object) -> list[Record]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


class File(Struct, frozen=True):
    name: str
    """As it will be listed, once scrubbed. An archive counts as a folder."""
    origin: str
    """Its whole path, by which it is known again. Only a keyed hash of it is stored."""
    container: str
    """The same for the file on disk, the upload or the URL that holds it."""
    type: str = ""
    """The suffix that a server's Content-Type stands for."""
    charset: str | None = None
    """The encoding that a server gave for it."""

    @property
    def suffix(self) -> str:
        return self.type or self._unpacked.suffix.lower()

    @property
    def stem(self) -> str:
        return self._unpacked.stem

    @property
    def _unpacked(self) -> PurePosixPath:
        path = PurePosixPath(self.name)
        return path.with_suffix("") if path.suffix in (".gz", ".xz", ".zst") else path


class Draft(Struct):
    """One document before it is stored. Its text is Markdown."""

    kind: str
    file: File
    text: str
    title: str = ""
    part: str = ""
    """Which thread, ticket or record of the file it is."""
    date: str | None = None
    identity: str = ""
    """An id that outlasts the export's name, such as a Notion page's. Otherwise the path is it."""
    names: list[str] = []
    """The words in it that are known to be people's names."""


class Document(Struct):
    id: str
    version: int
    kind: str
    source: str
    part: str
    title: str
    date: str | None
    added_at: str
    characters: int
    content_hash: str
    duplicate_of: str | None


class Version(Struct):
    version: int
    added_at: str


class FullDocument(Document):
    text: str = ""
    versions: list[Version] = []


class Passage(Struct):
    passage_id: str
    document_id: str
    version: int
    source: str
    part: str
    title: str
    headings: list[str]
    position: int
    start: int
    kind: str
    date: str | None
    lead_in: str
    """The table's header or the list's opening words, where an earlier passage holds them."""
    text: str


class FileCounts(Struct):
    read: int = 0
    not_documents: int = 0
    private: int = 0
    rejected: int = 0


class DocumentCounts(Struct):
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    duplicate: int = 0
    """New under its name, but with the text of another."""
    withdrawn: int = 0
    """Records that their list no longer holds."""
    rejected: int = 0


class DocumentReport(Struct):
    files: FileCounts = field(default_factory=FileCounts)
    documents: DocumentCounts = field(default_factory=DocumentCounts)
    problems: list[Problem] = []
    problems_not_listed: int = 0
    redactions: dict[str, int] = {}
    kinds: dict[str, int] = {}
    unusable_paths: list[str] = []

    def note(self, problem: Problem) -> None:
        if len(self.problems) < MAX_LISTED_PROBLEMS:
            self.problems.append(problem)
        else:
            self.problems_not_listed += 1

    def has_news(self) -> bool:
        counts = self.documents
        return bool(counts.added or counts.updated or counts.duplicate or counts.withdrawn)
