"""Takes documents into a workspace: read, scrubbed, stored and accounted for."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from msgspec.structs import replace

from akb_assets import parallel
from akb_assets.documents import library
from akb_assets.documents.fetching import FetchError, fetch, is_url
from akb_assets.documents.reading import Reading
from akb_assets.documents.records import DocumentReport, Draft, File
from akb_assets.documents.sealing import Lot, seal_all, shown_name
from akb_assets.documents.settings import DocumentSettings
from akb_assets.door.ingest import open_door, require_paths
from akb_assets.door.report import add_counts
from akb_assets.progress import SILENT, Progress
from akb_assets.readers.files import from_bytes, walk
from akb_assets.settings import Settings
from akb_assets.store.ledger import OWNER, Ledger
from akb_assets.store.workspace import Workspace

LOT, LOT_CHARS = 1000, 2_000_000
MIN_PARALLEL_LOTS = 3

Given = tuple[str, Callable[[Reading], Iterable[Draft]]]
"""What the caller named, and how to read it."""

SUFFIXES = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "text/markdown": ".md",
    "text/csv": ".csv",
    "application/json": ".json",
    "application/pdf": ".pdf",
}
_PASSING_PARAMETER = re.compile(r"token|sig|auth|expires|credential|^(?:utm_|x-amz-|x-goog-)", re.I)


def add_documents(
    settings: Settings, workspace: Workspace, named: Sequence[str], progress: Progress = SILENT
) -> DocumentReport:
    """Paths and URLs from the owner's own command line. Never pass it a remote caller's."""
    paths = {each: Path(each).expanduser().resolve() for each in named if not is_url(each)}
    require_paths(list(paths.values()))
    given: list[Given] = [
        (each, partial(_from_path, paths[each], workspace.workdir))
        if each in paths
        else (url_file(each).name, partial(_from_url, each, settings.documents, True))
        for each in named
    ]
    return _add(settings, workspace, given, OWNER, progress)


def add_remote(
    settings: Settings,
    workspace: Workspace,
    uploads: Sequence[tuple[str, bytes]],
    urls: Sequence[str],
    actor: str,
    progress: Progress = SILENT,
) -> DocumentReport:
    """An upload's name is only a label: nothing is opened by it."""
    given: list[Given] = [(name, partial(_from_upload, name, data)) for name, data in uploads]
    given += [
        (url_file(url).name, partial(_from_url, url, settings.documents, False)) for url in urls
    ]
    return _add(settings, workspace, given, actor, progress)


def source_of(root: Path) -> str:
    """A path as it is listed: from the current folder, or else with one folder above a file."""
    here = Path.cwd()
    if root != here and root.is_relative_to(here) and here != here.parent:
        return root.relative_to(here).as_posix()
    return root.name if root.is_dir() else f"{root.parent.name}/{root.name}".lstrip("/")


def identify(ledger: Ledger, settings: Settings, name: str) -> list[str]:
    """The documents that the owner means by an id, a listed source, a path or a URL."""
    path = Path(name).expanduser().resolve()
    containers = [url_file(name).container if is_url(name) else str(path)]
    if name and path.is_dir():
        containers = [str(each) for each in walk(path, lambda _: None, settings.workdir)]
    return library.matching(ledger, name, [library.keyed(ledger.secret, c) for c in containers])


def _add(
    settings: Settings,
    workspace: Workspace,
    given: Sequence[Given],
    actor: str,
    progress: Progress,
) -> DocumentReport:
    report = DocumentReport()
    with open_door(workspace, settings.scrub, settings.workers, progress) as door:
        ledger, sealer = door.admission.ledger, door.admission.sealer
        shown = partial(shown_name, scrubber=sealer.scrubber)
        reading = Reading(settings.documents, ledger.secret, report, shown)

        def drafts() -> Iterator[Draft]:
            for name, read in given:
                before = report.files.read
                yield from read(reading)
                if report.files.read == before:
                    report.unusable_paths.append(shown(name))
            yield from reading.finish()

        lots = (Lot(lot, sealer, ledger.secret) for lot in _in_lots(drafts(), progress))
        first = list(islice(lots, MIN_PARALLEL_LOTS))
        workers = settings.workers if len(first) == MIN_PARALLEL_LOTS else 1
        listed = _store(ledger, parallel.run(seal_all, chain(first, lots), workers), report)
        for container in reading.faulty:
            listed.pop(library.keyed(ledger.secret, container), None)
        report.documents.withdrawn = library.withdraw_unlisted(ledger, listed)
        if report.has_news():
            counts = report.documents
            ledger.audit("documents.add", actor, added=counts.added, updated=counts.updated)
    return report


def _in_lots(drafts: Iterator[Draft], progress: Progress) -> Iterator[list[Draft]]:
    progress.start("Reading documents")
    lot, characters = [], 0
    for draft in drafts:
        progress.advance(1)
        lot.append(draft)
        characters += len(draft.text)
        if len(lot) == LOT or characters >= LOT_CHARS:
            yield lot
            lot, characters = [], 0
    yield lot


def _store(
    ledger: Ledger, batches: Iterable[list[library.Sealed]], report: DocumentReport
) -> dict[bytes, set[str]]:
    """Return the ids of the records that each list holds, by its file's id."""
    listed: dict[bytes, set[str]] = {}
    for batch in batches:
        for sealed, verdict in zip(batch, library.store_all(ledger, batch), strict=True):
            setattr(report.documents, verdict, getattr(report.documents, verdict) + 1)
            add_counts(report.kinds, {sealed.kind: 1})
            if verdict != "unchanged":
                add_counts(report.redactions, sealed.redactions)
            if sealed.kind == "record":
                listed.setdefault(sealed.file_id, set()).add(sealed.document_id)
    return listed


def _from_path(root: Path, workdir: Path, reading: Reading) -> Iterator[Draft]:
    errors: list[OSError] = []
    label = source_of(root)

    def file_at(path: Path) -> File:
        return File((label / path.relative_to(root)).as_posix(), str(path), str(path))

    for path in walk(root, errors.append, workdir) if root.is_dir() else [root]:
        try:
            reading.look_beside(path)
            with path.open("rb") as stream:
                yield from reading.stream(file_at(path), stream)
        except OSError as error:
            reading.reject(file_at(path), f"cannot be read: {error.strerror}")
    for fault in errors:
        reading.reject(file_at(Path(fault.filename)), f"cannot be read: {fault.strerror}")


def _from_upload(name: str, data: bytes, reading: Reading) -> Iterator[Draft]:
    name = "/".join(piece for piece in re.split(r"[/\\]", name) if piece.strip("."))
    return reading.stream(File(name, f"upload:/{name}", f"upload:/{name}"), from_bytes(data))


def _from_url(
    url: str, limits: DocumentSettings, trusted: bool, reading: Reading
) -> Iterator[Draft]:
    try:
        fetched = fetch(url, limits, trusted=trusted)
    except FetchError as error:
        reading.reject(url_file(url), str(error))
    else:
        file = url_file(url, SUFFIXES.get(fetched.content_type, ""))
        yield from reading.stream(replace(file, charset=fetched.charset), from_bytes(fetched.body))


def url_file(url: str, suffix: str = "") -> File:
    """The query tells pages apart, but is never shown: any part of it may be a token."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return File("a URL", url, url)
    name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{unquote(parts.path) or '/'}"
    query = [
        pair for pair in parse_qsl(parts.query, True) if not _PASSING_PARAMETER.search(pair[0])
    ]
    origin = f"{name} {sorted(query)}"
    return File(name, origin, origin, suffix)
