"""What a remote caller sends, on its way to the job that reads it. It is never on a disk."""

import time

import msgspec

from akb_assets.documents.fetching import FetchError, allowed_addresses
from akb_assets.errors import UsageError
from akb_assets.jobs.records import Job, list_jobs
from akb_assets.jobs.starting import start_job
from akb_assets.settings import Settings
from akb_assets.store.workspace import Workspace

KIND = "upload"
MAX_QUEUED = 4
"""Each waits in a process of its own, which holds its bytes."""
POLL_SECONDS = 0.5


class Upload(msgspec.Struct):
    files: list[tuple[str, bytes]] = []
    """A name is only a label: nothing is opened by it."""
    urls: list[str] = []


def queue(settings: Settings, workspace: Workspace, upload: Upload, actor: str) -> Job:
    """Wait for room in the queue. A URL that would be refused is refused here, at once."""
    for url in upload.urls:
        try:
            allowed_addresses(url, settings.documents)
        except FetchError as error:
            raise UsageError(f"The URL {error}.") from None
    while queued(workspace) >= MAX_QUEUED:
        time.sleep(POLL_SECONDS)
    handed = msgspec.json.encode(upload).decode()
    return start_job(settings, workspace, KIND, None, handed, actor)


def queued(workspace: Workspace) -> int:
    return sum(job.kind == KIND and job.state == "queued" for job in list_jobs(workspace))
