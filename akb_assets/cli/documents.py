"""`akb docs`: add, list, show and remove documents."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import msgspec
import typer

from akb_assets.cli import reports
from akb_assets.cli.building import Strict, rebuild
from akb_assets.cli.frame import Call, command
from akb_assets.cli.terminal import aside, counted, say, table
from akb_assets.documents.records import Document, DocumentReport, FullDocument
from akb_assets.errors import AkbError, NotFoundError, UsageError
from akb_assets.store.workspace import Workspace

app = typer.Typer(help="The company's documents.", no_args_is_help=True)

Build = Annotated[bool, typer.Option(help="Rebuild afterwards, so search and rules are current.")]


def register(root: typer.Typer) -> None:
    root.add_typer(app, name="docs")


@command(app)
def add(
    call: Call,
    named: Annotated[list[str], typer.Argument(metavar="PATH_OR_URL...")],
    include_private: Annotated[
        bool, typer.Option("--include-private", help="Also private channels and direct messages.")
    ] = False,
    build: Build = True,
    strict: Strict = False,
) -> None:
    """Take in files, folders, exports and web pages, scrubbed. A changed one gets a new version."""
    from akb_assets.documents.adding import add_documents

    settings = call.settings
    if include_private:
        wider = replace(settings.documents, include_private=True)
        settings = settings.model_copy(update={"documents": wider})
    workspace = settings.open_workspace()
    with call.progress() as progress:
        report = add_documents(settings, workspace, named, progress)
    call.show(report, _show_report)
    # Also when nothing is new: the last addition may not have been built.
    if build and report.kinds:
        _rebuild(call, workspace)
    if report.unusable_paths:
        raise AkbError(
            f"Nothing usable in {', '.join(report.unusable_paths)}. "
            "docs/documents.md lists what AKB reads."
        )
    if strict and (report.files.rejected or report.documents.rejected):
        raise AkbError("Some files or records were rejected, and --strict was given.")


@command(app, "list")
def list_documents(call: Call) -> None:
    """List the documents."""
    from akb_assets.documents import library

    found: list[Document] = []
    if (workspace := call.settings.shown_workspace()).exists():
        with workspace.ledger() as ledger:
            found = library.listed(ledger)
    call.show_list(found, _show_list)


@command(app)
def show(
    call: Call,
    name: Annotated[str, typer.Argument(metavar="ID_OR_SOURCE")],
    version: Annotated[int | None, typer.Option(help="An earlier version.")] = None,
) -> None:
    """Print a document as it is stored."""
    from akb_assets.documents import library
    from akb_assets.documents.adding import identify

    with _holding(call).ledger() as ledger:
        first, *others = identify(ledger, call.settings, name)
        if others:
            raise UsageError(
                f"That names {len(others) + 1} documents. Give an id, such as {first}."
            )
        call.show(library.get(ledger, first, version), _show_document)


@command(app)
def remove(
    call: Call,
    names: Annotated[list[str], typer.Argument(metavar="ID_OR_SOURCE...")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask at a terminal.")] = False,
    build: Build = True,
) -> None:
    """Erase documents and all their versions for good: by id, source, path or URL."""
    from akb_assets.documents import library
    from akb_assets.documents.adding import identify

    workspace = _holding(call)
    with workspace.ledger() as ledger:
        ids = sorted({each for name in names for each in identify(ledger, call.settings, name)})
    if len(ids) > len(names) and not yes and sys.stdin.isatty():
        typer.confirm(f"Erase {counted(len(ids), 'document')} for good?", abort=True, err=True)
    gone = library.remove(workspace, ids)
    if build:
        _rebuild(call, workspace)
    after = "" if build else " Nothing is published until the next `akb build`."
    call.show_list(gone, lambda _: say(f"Erased {counted(len(gone), 'document')}.{after}"))


def _rebuild(call: Call, workspace: Workspace) -> None:
    """A note may say that LightRAG was down, and so still holds what was erased."""
    report = rebuild(call, workspace)
    aside(reports.published(report), "bold")
    reports.show_problems(report.compile.problems)
    for note in report.notes:
        aside(note, "yellow")


def _holding(call: Call) -> Workspace:
    if not (workspace := call.settings.shown_workspace()).exists():
        raise NotFoundError(f"Workspace {workspace.name} holds no documents.")
    return workspace


def _show_report(report: DocumentReport) -> None:
    rows = {
        "Files": msgspec.structs.asdict(report.files),
        "Kinds": report.kinds,
        "Documents": msgspec.structs.asdict(report.documents),
        "Scrubbed": report.redactions,
    }
    table(
        ("", ""),
        [(name, said) for name, each in rows.items() if (said := reports.listed_counts(each))],
    )
    if report.files.private:
        say("Private channels and direct messages were left out; --include-private takes them.")
    reports.show_problems(report.problems, report.problems_not_listed)


def _show_list(documents: Sequence[Document]) -> None:
    if not documents:
        say("No documents yet. Add some: akb docs add PATH_OR_URL")
        return
    rows = (
        (each.id, each.version, each.date or "", each.title, _place(each)) for each in documents
    )
    table(("Id", "Version", "Date", "Title", "Source"), rows)


def _place(document: Document) -> str:
    copy = f"same as {document.duplicate_of}" if document.duplicate_of else ""
    notes = ", ".join(filter(None, (document.part, copy, "withdrawn" * (not document.characters))))
    return f"{document.source} ({notes})" if notes else document.source


def _show_document(document: FullDocument) -> None:
    say(document.title, "bold")
    version = f"version {document.version} of {len(document.versions)}"
    say(f"{_place(document)}, {version}, {document.date or 'undated'}\n", "dim")
    say(document.text)
