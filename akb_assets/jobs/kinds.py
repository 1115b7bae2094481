"""The kinds of job. A kind's code is imported only by the process that runs it."""

from typing import NamedTuple


class Kind(NamedTuple):
    handler: str
    """`module:function`. It takes a `jobs.running.JobRun` and returns the result."""
    coalesces: bool = False
    """Whether a waiting job with the same configuration can stand for a new one."""


KINDS = {
    "build": Kind("akb_assets.jobs.building:build", coalesces=True),
    "optimize": Kind("akb_assets.skills.optimizing.job:optimize"),
    "upload": Kind("akb_assets.jobs.uploading:upload"),
    "upkeep": Kind("akb_assets.upkeep.job:upkeep", coalesces=True),
}
