"""Looks up the known modes that an error text belongs to."""

from functools import lru_cache

from akb_assets.failures.catalogue import KNOWN
from akb_assets.failures.causes import Cause, cause_of, reports_failed_tests
from akb_assets.failures.error_text import without_call
from akb_assets.failures.masking import essence_of, template_of
from akb_assets.knowledge import FailureMode
from akb_assets.scrub.rules import ScrubRules
from akb_assets.scrub.scrubber import Scrubber
from akb_assets.store.snapshots import Snapshot

MIN_LIKENESS = 0.6
MAX_MATCHES = 5

# Without the episode around it, an error's text may also be one of these.
_IN_CONTEXT = {
    "missing": ("own_package", "invented_module", "wrong_test_name"),
    "import_name": ("invented_module", "wrong_test_name"),
    "no_such_path": ("code_lacks_file",),
    "syntax": ("inline_syntax",),
}


def modes_for_error(snapshot: Snapshot, rules: ScrubRules, error: str) -> list[FailureMode]:
    """The text is scrubbed as the known errors were. Placeholders are masked, so any key does."""
    text = error.encode(errors="replace").decode()
    return ModeIndex.of(snapshot).matching(Scrubber(bytes(32), rules).text(text))


class ModeIndex:
    def __init__(self, snapshot: Snapshot) -> None:
        by_id = {each: mode for mode in snapshot.listed_modes() for each in (mode.id, *mode.merged)}
        rows = snapshot.tables().rows(
            "SELECT kind, signature, mode_signature, own_id FROM mode_signatures"
        )
        self._by_signature = {
            (kind, signature): by_id[mode_id]
            for kind, own, shared, mode_id in rows
            for signature in (own, shared)
            if mode_id in by_id
        }
        errors = (m for m in snapshot.listed_modes() if m.kind in ("tool_error", "environment"))
        self._words = [(mode, set(essence_of(without_call(mode)).split())) for mode in errors]

    @classmethod
    @lru_cache(16)
    def of(cls, snapshot: Snapshot) -> "ModeIndex":
        return cls(snapshot)

    def mode_for(self, kind: str, signature: str, family: str = "") -> FailureMode | None:
        return self._by_signature.get((kind, signature)) or self._by_signature.get((kind, family))

    def matching(self, error: str) -> list[FailureMode]:
        """Best first: the mode of the same cause, or failing that, those worded much alike."""
        causes = [cause_of(error, is_program=True), cause_of(error)]
        cause = next((each for each in causes if each.signature), causes[0])
        exact = self._by_signature.get((cause.kind, cause.signature))
        found = [exact] if exact else [*self._in_context(cause, error), *self._alike(cause)]
        return list({mode.id: mode for mode in found if mode}.values())[:MAX_MATCHES]

    def _in_context(self, cause: Cause, error: str) -> list[FailureMode | None]:
        keys = _IN_CONTEXT.get(cause.key, ()) if _could_be_contextual(cause) else ()
        modes = [self.mode_for(cause.kind, KNOWN[key].signature) for key in keys]
        modes.append(self.mode_for(cause.kind, cause.family))
        # A mode whose own evidence names the same thing is the better guess.
        modes.sort(key=lambda mode: not (mode and _names(mode, cause.value)))
        if not cause.key and reports_failed_tests(error):
            modes.append(self.mode_for(cause.kind, KNOWN["tests_fail"].signature))
        return modes

    def _alike(self, cause: Cause) -> list[FailureMode]:
        """A cause from the catalogue is that cause, however like another its words are."""
        said = cause.message.replace("_", " ") if cause.message.isidentifier() else cause.message
        asked = set(essence_of(template_of(said)).split())
        if cause.key or len(asked) < 2:
            return []
        scored = [(_likeness(asked, words), mode) for mode, words in self._words]
        scored.sort(key=lambda pair: -pair[0])
        return [mode for likeness, mode in scored if likeness >= MIN_LIKENESS]


def _likeness(asked: set[str], words: set[str]) -> float:
    """People paste an error inside a sentence of their own."""
    overlap = len(asked & words) / len(asked | words)
    return max(overlap, MIN_LIKENESS) if len(words) > 2 and words <= asked else overlap


def _could_be_contextual(cause: Cause) -> bool:
    return bool(cause.package) or cause.key not in ("missing", "import_name")


def _names(mode: FailureMode, value: str) -> bool:
    return bool(value) and any(value in each.excerpt for each in mode.evidence)
