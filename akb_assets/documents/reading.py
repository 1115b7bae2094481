"""Tells what each file is, hands it to its format, and accounts for it."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath

from bs4.dammit import EncodingDetector, UnicodeDammit
from msgspec.structs import replace

from akb_assets.documents.confining import DAMAGED, confined
from akb_assets.documents.formats import lists, notion, pdf, plain, slack, web
from akb_assets.documents.formats.zendesk import Zendesk
from akb_assets.documents.people import People
from akb_assets.documents.records import DocumentReport, Draft, File, Record
from akb_assets.documents.sealing import tidy
from akb_assets.documents.settings import DocumentSettings
from akb_assets.door.report import Problem
from akb_assets.errors import BadRecordError
from akb_assets.limits import MIB
from akb_assets.readers.files import from_bytes, sources
from akb_assets.readers.registry import reader_for
from akb_assets.readers.source import Source

_MARKDOWN = (".md", ".markdown", ".mdx")
_TEXT = (".txt", ".text", ".rst", "")
_HTML = (".html", ".htm", ".xhtml")
_JSON = (".json", ".jsonl", ".ndjson")
_CSV = (".csv", ".tsv")
_OFFICE = (".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".epub", ".pages")
_PDF = b"%PDF-"
# As in a browser: pages that say this have Windows' quotation marks and euro sign.
_MEANT = {"iso-8859-1": "cp1252"}


class _NotDocumentError(BadRecordError):
    """The file is sound, but of another sort."""


class Reading:
    """One addition. Talk comes last, once its lists of people and channels have been seen."""

    def __init__(
        self,
        limits: DocumentSettings,
        secret: bytes,
        report: DocumentReport,
        shown: Callable[[str], str],
    ) -> None:
        self._limits, self._report, self._shown = limits, report, shown
        self._people = People(secret)
        self._slack, self._zendesk = slack.Slack(self._people), Zendesk(self._people)
        self._notion = notion.Notion()
        self._talk: list[Draft] = []
        self._exports_seen: set[Path] = set()
        self.faulty: set[str] = set()
        """The containers of which some part could not be read."""

    def stream(self, file: File, stream: io.BufferedReader) -> Iterator[Draft]:
        """A file, or each member of an archive."""
        if file.suffix in _OFFICE:
            self._pass_over(file, "is an office file; export it as PDF, HTML, Markdown or CSV")
            return
        try:
            for source in sources("file", stream):
                inner = str(source.name).removeprefix("file")
                name = notion.tidy_source(file.name + inner)
                member = File(name, file.origin + inner, file.container)
                yield from self._member(member if inner else replace(file, name=name), source)
        except BadRecordError as error:
            self.reject(file, str(error))

    def look_beside(self, path: Path) -> None:
        """A channel's folder, named alone, is still as private as its export says."""
        export = path.parent.parent
        if slack.DAY_FILE.fullmatch(path.stem) and export not in self._exports_seen:
            self._exports_seen.add(export)
            for listing in filter(Path.is_file, (export / f"{name}.json" for name in slack.LISTS)):
                with listing.open("rb") as stream:
                    records = list(Source(listing.name, stream).records(Record))
                self._slack.take(File(listing.name, str(listing), str(listing)), records)

    def finish(self) -> Iterator[Draft]:
        yield from self._notion.drafts()
        private: set[File] = set()
        threads = self._slack.drafts(self._limits.include_private, private)
        for draft in (*self._talk, *threads, *self._zendesk.drafts()):
            draft.text, draft.title, draft.part = (
                self._people.without_handles(tidy(each))
                for each in (draft.text, draft.title, draft.part)
            )
            draft.names = self._people.named_in(f"{draft.text} {draft.title} {draft.part}")
            yield draft
        self._report.files.private += len(private)

    def reject(self, file: File, reason: str) -> None:
        self._report.files.rejected += 1
        self.faulty.add(file.container)
        self._note(file, reason)

    def _member(self, file: File, source: Source) -> list[Draft]:
        try:
            if source.problems:
                raise BadRecordError(source.problems[0][1])
            drafts = self._read(file, source.stream)
        except _NotDocumentError as error:
            self._pass_over(file, str(error))
        except BadRecordError as error:
            self.reject(file, str(error))
        except Exception:  # Parsers raise anything on a broken file, and may quote its text.
            self.reject(file, DAMAGED)
        else:
            self._report.files.read += 1
            return drafts
        return []

    def _read(self, file: File, stream: io.BufferedReader) -> list[Draft]:
        is_pdf = stream.peek(8).startswith(_PDF) or file.suffix == ".pdf"
        is_known = file.suffix in (*_MARKDOWN, *_TEXT, *_HTML, *_JSON, *_CSV)
        if not (is_pdf or is_known) or PurePosixPath(file.name).name.startswith("."):
            raise _NotDocumentError("is not a type of document that AKB reads")
        most = self._limits.max_file_mib
        if len(data := stream.read(most * MIB + 1)) > most * MIB:
            raise BadRecordError(f"is larger than {most} MiB (documents.max_file_mib)")
        if is_pdf:
            draft, scanned = confined(partial(pdf.read, file, data), self._limits.convert_seconds)
            if scanned:
                pages = ", ".join(map(str, scanned))
                self._note(file, f"has pages with no text, probably scanned: {pages}")
            return [draft]
        return self._read_text(file, self._decoded(file, data))

    def _decoded(self, file: File, data: bytes) -> str:
        """A fixed order, since a guess from a few odd bytes takes a pound sign for Japanese."""
        declared = file.charset or EncodingDetector.find_declared_encoding(data, is_html=True)
        named = ["utf-8", *([_MEANT.get(declared, declared)] if declared else [])]
        decoded = UnicodeDammit(data, user_encodings=[*named, *self._limits.encodings])
        if (text := decoded.unicode_markup or "").count("\0") > 1 + len(text) // 100:
            raise _NotDocumentError("is binary; if it is text, save it as UTF-8")
        if not text.strip():
            raise _NotDocumentError("is empty")
        if (used := decoded.original_encoding) not in named and not str(used).startswith("utf"):
            self._note(file, f"is not UTF-8, and was read as {used} (documents.encodings)")
        return text

    def _read_text(self, file: File, text: str) -> list[Draft]:
        if file.suffix in _CSV and notion.owns(file):
            self._notion.add_database(file, text)
            return []
        if file.suffix in _CSV:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
            return self._listed(file, lists.csv_rows(text, partial(self._reject_row, file)))
        if file.suffix in _JSON or (file.suffix in _TEXT and text.startswith(('{"', "[{", "{\n"))):
            return self._read_json(file, text)
        text = tidy(text)
        if notion.is_contents_page(file, text):
            return []
        if file.suffix in _HTML or text[:14].lower().startswith(("<!doctype html", "<html")):
            draft = confined(partial(web.read, file, text), self._limits.convert_seconds)
        elif file.suffix in _MARKDOWN:
            draft = plain.page(file, "markdown", web.with_plain_tables(text))
        else:
            draft = plain.page(file, "text", text)
        if not draft.text:
            raise BadRecordError("has no text; a page that scripts draw must be saved as PDF")
        if notion.owns(file):
            self._notion.add_page(draft)
            return []
        return [draft]

    def _read_json(self, file: File, text: str) -> list[Draft]:
        source = Source(file.name, from_bytes(text.encode()))
        if not slack.DAY_FILE.fullmatch(file.stem) and (reader := reader_for(source)):
            raise _NotDocumentError(f"is a trace ({reader.name}); give it to `akb ingest`")
        rows = [(source.line, record) for record in source.records(Record)]
        if source.problems and not rows:
            raise BadRecordError(source.problems[0][1])
        for line, reason in source.problems:
            self._reject_row(file, line, reason)
        records = [record for _, record in rows]
        if self._zendesk.take(file, records) or self._slack.take(file, records):
            return []
        return self._listed(file, lists.json_rows(rows))

    def _listed(self, file: File, rows: list[lists.Row]) -> list[Draft]:
        if not rows:
            raise _NotDocumentError(f"holds no messages, tickets or texts: {lists.NEEDS}")
        listing = lists.Listing(file, self._people, partial(self._reject_row, file))
        drafts = list(listing.drafts(rows, self._limits.include_private))
        self._report.files.private += bool(listing.private)
        if line := listing.undated_line:
            reason = "has a date that is unclear, so such rows are undated; write it as 2026-01-31"
            self._note(file, reason, line)
        self._talk += (draft for draft in drafts if draft.kind != "record")
        return [draft for draft in drafts if draft.kind == "record"]

    def _reject_row(self, file: File, line: int, reason: str) -> None:
        self._report.documents.rejected += 1
        self.faulty.add(file.container)
        self._note(file, reason, line)

    def _pass_over(self, file: File, reason: str) -> None:
        self._report.files.not_documents += 1
        self._note(file, reason)

    def _note(self, file: File, reason: str, line: int | None = None) -> None:
        self._report.note(Problem(self._shown(file.name), line, reason))
