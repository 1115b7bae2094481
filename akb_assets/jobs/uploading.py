"""The `upload` job: documents are read, scrubbed and stored, and then built."""

from typing import Any

import msgspec

from akb_assets.documents.adding import add_remote
from akb_assets.documents.uploading import Upload, queued
from akb_assets.errors import AkbError
from akb_assets.jobs.running import JobRun
from akb_assets.jobs.starting import start_job


def upload(run: JobRun) -> dict[str, Any]:
    """The result is the build's report, with that of the reading under `upload`."""
    sent = msgspec.json.decode(run.key or "{}", type=Upload)
    run.key = None
    report = add_remote(run.settings, run.workspace, sent.files, sent.urls, run.job.actor, run)
    del sent
    run.keep({"upload": report})
    if not report.kinds:
        faults = "".join(f" {each.path}: {each.reason}." for each in report.problems[:3])
        raise AkbError(f"Nothing was usable.{faults}")
    if queued(run.workspace):
        # Builds that wait their turn are merged, so a run of uploads does not cost one each.
        later = start_job(run.settings, run.workspace, "build", actor=run.job.actor)
        return {"upload": report, "build_job_id": later.id}
    # Dagster takes seconds to import, which the reading should not wait for.
    from akb_assets.jobs.building import build

    return {"upload": report, **msgspec.to_builtins(build(run))}
