"""What the agent has done to its files, as a run goes on."""

import re
from dataclasses import dataclass, field

from msgspec import structs

from akb_assets.steps.action import Action, base_name
from akb_assets.steps.pairing import Step
from akb_assets.steps.tools import written_text

_WRITES_FILES = re.compile(r"""open\([^\n]{1,200},\s*['"][wa]|\.write_text\(|writeFileSync\(""")
TEST_FILE = re.compile(r"(?:^|[/_.])(?:tests?|spec|repro\w*)(?:[/_.]|$)")
CODE_FILE = re.compile(
    r"\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|rb|php|exs?|c|cc|cpp|h|hpp|cs|swift|scala|sh|vue|svelte)$"
)
_IN_PLACE = frozenset({"old_string", "old_str", "edits"})
_SCRIPT_PATH = re.compile(
    r"(?!/?tmp/)(?:/(?:[^/]+/)*|\./)?((?:[A-Za-z_-]+/)?[A-Za-z_-]{1,30}\.\w{1,4})"
)
UNDOES = ("git stash", "git checkout", "git restore")


@dataclass
class FileHistory:
    """What the agent has done to its files so far."""

    seen: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)
    made_folders: set[str] = field(default_factory=set)
    own: dict[str, str] = field(default_factory=dict)
    """The files that it created, by base name, with what it wrote."""
    has_changed_code: bool = False
    first_change_turn: int | None = None
    last_change_turn: int = 0
    reproductions: set[str] = field(default_factory=set)

    def follow(self, step: Step) -> None:
        action = step.action
        for path in action.edits:
            name = base_name(path)
            text = written_text(step.call.arguments)
            in_place = action.label.endswith(" -i") or not _IN_PLACE.isdisjoint(step.call.arguments)
            if name in self.own and in_place:
                self.own[name] += f"\n{text}"[:2000]
            elif name in self.own or not (in_place or not name or name in self.seen):
                self.own[name] = text
            elif not TEST_FILE.search(path):
                self.has_changed_code, self.last_change_turn = True, step.turn
        if action.kind == "read":
            self.seen.add(base_name(action.target))
            if step.status == "ok" and "site-packages" not in action.target:
                self.folders.update(action.target.split("/")[:-1])
        elif action.kind == "run" and not action.is_check and self.rewrites_files(step):
            self.has_changed_code, self.last_change_turn = True, step.turn
        if self.has_changed_code and self.first_change_turn is None:
            self.first_change_turn = step.turn
        for part in (action, *action.others):
            if part.label in UNDOES:
                self.has_changed_code = "pop" in part.operands or "apply" in part.operands
            elif part.label == "mkdir":
                self.made_folders.update(path.partition("/")[0] for path in part.operands)

    def with_script_named(self, step: Step) -> Action:
        """A script that the agent did not write is the project's, and is known by its name."""
        action = step.action
        if base_name(action.target) in self.own:
            return action
        path = _SCRIPT_PATH.fullmatch(action.target)
        if not path or "can't open file" in step.output[:300]:
            return action
        return structs.replace(action, label=action.label.replace("<script>", path[1]))

    def source_of(self, step: Step) -> str:
        """The code that a step runs, where the agent wrote it."""
        if step.action.label.endswith(" -c"):
            return written_text(step.call.arguments)
        return self.own.get(base_name(step.action.target), "") if step.action.kind == "run" else ""

    def rewrites_files(self, step: Step) -> bool:
        source = self.source_of(step)
        return ".read" in source and bool(_WRITES_FILES.search(source))
