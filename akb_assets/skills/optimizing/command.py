"""The user's own evaluator: a command that scores a skill on a task."""

import os
import secrets
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated

import msgspec

from akb_assets.errors import AkbError
from akb_assets.llm.cleaning import Clean
from akb_assets.llm.settings import LlmSettings
from akb_assets.skills.optimizing.cases import Case, Scored
from akb_assets.skills.optimizing.transcript import shortened

_Score = Annotated[float, msgspec.Meta(ge=0, le=1)]
FEEDBACK_CHARS = 2000


class _Answer(msgspec.Struct):
    score: _Score
    feedback: str = ""


class Command:
    method = "the evaluator command"
    is_proxy = False

    def __init__(self, settings: LlmSettings, name: str, clean: Clean) -> None:
        self._settings, self._name, self._clean = settings, name, clean
        self._once = cache(self._score)
        # A real run can come out otherwise each time.
        self.identity: object = secrets.token_hex()

    def can_score(self, case: Case) -> bool:
        return True

    def score(self, skill: str | None, cases: Sequence[Case]) -> list[Scored]:
        return [self._once(skill, case) for case in cases]

    def _score(self, skill: str | None, case: Case) -> Scored:
        task = {"task_id": case.task_id, "episode_id": case.episode_id, "request": case.request}
        with tempfile.TemporaryDirectory(prefix="akb-skill-") as folder:
            path = Path(folder, self._name, "SKILL.md")
            if skill is not None:
                path.parent.mkdir()
                path.write_bytes(skill.encode())
            given = {"skill": skill, "skill_path": None if skill is None else str(path)}
            output = self._run(msgspec.json.encode(task | given | {"skill_name": self._name}))
        try:
            answer = msgspec.json.decode(output.strip().rpartition(b"\n")[2], type=_Score | _Answer)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise AkbError(
                "The evaluator's last line of output must be a score from 0 to 1, "
                'or {"score": 0.5, "feedback": "..."}.'
            ) from None
        answer = answer if isinstance(answer, _Answer) else _Answer(answer)
        said = shortened(self._clean(answer.feedback), FEEDBACK_CHARS)
        feedback = {"failure_mode": case.mode_id, "request": case.request, "feedback": said}
        return Scored(answer.score, feedback, (case.task_id or "",))

    def _run(self, given: bytes) -> bytes:
        words, pipe = self._settings.evaluator, subprocess.PIPE
        try:
            process = subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=pipe, process_group=0)
        except OSError as error:
            raise AkbError(f"The evaluator {words[0]} cannot be run: {error.strerror}.") from None
        with process:
            try:
                output, errors = process.communicate(
                    given, self._settings.evaluator_timeout_seconds
                )
            except subprocess.TimeoutExpired:
                raise AkbError(
                    "The evaluator ran out of time. Raise llm.evaluator_timeout_seconds."
                ) from None
            finally:
                # On a time-out or a cancel, what it started goes too.
                if process.returncode is None:
                    # macOS refuses to signal a group that holds only zombies.
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(process.pid, signal.SIGKILL)
        if process.returncode:
            said = self._clean(errors.decode(errors="replace")).strip()[-300:]
            raise AkbError(f"The evaluator exited with {process.returncode}. {said}".strip())
        return output
