"""Documents: uploaded or fetched, listed, shown and removed. No caller can name a local path."""

import io
from dataclasses import dataclass
from email import policy
from email.parser import BytesParser
from typing import Annotated, Any

import msgspec
from fastapi import HTTPException, Query, Request, Response

from akb_api.answers import DEFAULT_LIMIT, Described, Limit, Offset, Page, answer
from akb_api.callers import Caller, CallerParam
from akb_api.routers.jobs import Started
from akb_api.routing import Router, allow
from akb_api.uploads import with_body
from akb_assets.documents import library
from akb_assets.documents.adding import SUFFIXES
from akb_assets.documents.records import Document, FullDocument
from akb_assets.documents.uploading import Upload, queue
from akb_assets.errors import UsageError
from akb_assets.jobs.starting import start_job
from akb_assets.limits import MIB

router = Router(prefix="/v1/documents", tags=["documents"])

MAX_NAME_CHARS = 1000

Listed = Annotated[Any, Described(Document)]
Name = Annotated[
    str | None,
    Query(min_length=1, max_length=MAX_NAME_CHARS, description="The uploaded file's name."),
]


class Wanted(msgspec.Struct, forbid_unknown_fields=True):
    url: Annotated[str, msgspec.Meta(max_length=8000)] = ""
    name: Annotated[str, msgspec.Meta(max_length=MAX_NAME_CHARS)] = ""
    text: str = ""


@dataclass
class Removed:
    job_id: str
    document: Listed


_FILE = {"type": "string", "format": "binary"}
_BODIES = {
    "application/json": {"schema": {}, "example": {"name": "refunds.md", "text": "# Refunds"}},
    "application/octet-stream": {"schema": _FILE},
    "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILE}}},
}


@router.post(
    "",
    response_model=Started,
    openapi_extra={"requestBody": {"required": True, "content": _BODIES}},
)
@allow("developer", limit="write", upload=True)
async def add(request: Request, caller: CallerParam, name: Name = None) -> Response:
    """Take in a file's bytes with `?name=`, a form's files, or JSON: `url`, or `name` and `text`.

    A job reads, scrubs, stores and builds them: follow it at /v1/jobs/{job_id}/stream. Its result
    has the report on the files under `upload`.
    """
    content_type = request.headers.get("content-type", "")
    return answer(await with_body(request, lambda body: _add(caller, body, content_type, name)))


@router.get("", response_model=Page[Listed])
@allow("developer")
def documents(caller: CallerParam, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0) -> Response:
    """In the order in which they were added."""
    if not caller.shown.exists():
        return answer(Page([], 0))
    with caller.ledger() as ledger:
        return answer(Page(library.listed(ledger, limit, offset), library.count(ledger)))


@router.get("/{document_id}", response_model=Annotated[Any, Described(FullDocument)])
@allow("developer")
def document(caller: CallerParam, document_id: str, version: int | None = None) -> Response:
    """Its text as it is stored, in the current version or an earlier one."""
    with caller.ledger() as ledger:
        return answer(library.get(ledger, document_id, version))


@router.delete("/{document_id}", response_model=Removed)
@allow("developer", limit="write")
def remove(caller: CallerParam, document_id: str) -> Response:
    """Erase it and all its versions for good. Nothing is published until the build has ended."""
    [gone] = library.remove(caller.existing(), [document_id], caller.actor)
    job = start_job(caller.settings, caller.named, "build", actor=caller.actor)
    return answer(Removed(job.id, gone))


def _add(caller: Caller, body: io.BufferedReader, content_type: str, name: str | None) -> Started:
    most = caller.settings.documents.max_file_mib
    if len(data := body.read(most * MIB + 1)) > most * MIB:
        raise HTTPException(413, f"The upload is larger than {most} MiB (documents.max_file_mib).")
    media, urls = content_type.partition(";")[0].strip().lower(), []
    if media == "multipart/form-data":
        uploads = _form_files(content_type, data)
    elif name:
        uploads = [(name if "." in name else name + SUFFIXES.get(media, ""), data)]
    else:
        wanted = _wanted(data)
        uploads = [(wanted.name, wanted.text.encode())] if wanted.name else []
        urls = [wanted.url] if wanted.url else []
    job = queue(caller.settings, caller.receiving(), Upload(uploads, urls), caller.actor)
    return Started(job.id, job.state)


def _wanted(data: bytes) -> Wanted:
    try:
        wanted = msgspec.json.decode(data, type=Wanted)
    except ValueError:
        wanted = Wanted()
    if bool(wanted.url) == bool(wanted.name) or bool(wanted.name) != bool(wanted.text):
        raise UsageError(
            "Send a file's bytes with ?name=FILE_NAME, or JSON with either `url`, "
            "or `name` and `text`."
        )
    return wanted


def _form_files(content_type: str, data: bytes) -> list[tuple[str, bytes]]:
    """In memory: the framework's own form parser spools large files to disk, unscrubbed."""
    head = f"Content-Type: {content_type}\r\n\r\n".encode()
    files = [
        (name[-MAX_NAME_CHARS:], content)
        for part in BytesParser(policy=policy.HTTP).parsebytes(head + data).walk()
        if (name := part.get_filename())
        and isinstance(content := part.get_payload(decode=True), bytes)
    ]
    if not files:
        raise UsageError("The form holds no file.")
    return files
