"""Puts an attempt to recover into words that hold for any task, so that attempts can be counted."""

import re
from typing import NamedTuple

from akb_assets.failures.faults import Fault
from akb_assets.failures.file_history import UNDOES
from akb_assets.failures.fix_values import date_shape, is_secret, parameter_value, setting_in
from akb_assets.schema import PLACEHOLDER
from akb_assets.steps.action import Action, base_name
from akb_assets.steps.pairing import REPLY, Step
from akb_assets.steps.programs import INSTALLS

UNCHANGED = "repeat the call unchanged"
UNDO = "undo the change"
REWRITE = "rewrite the code"
"""The advice where the cure was in the code; only the terms that it added can say more."""

_ARGUMENT = re.compile(r"[A-Za-z_-][\w-]{0,39}")
_AD_HOC = ("<script>", " -c")
_NEW_TEXT = ("new_string", "new_str", "new_text")
_TIDYING = frozenset({"rm", "rmdir", "git add", "cd", "echo", "printf", "true"})
_SAYS_NOTHING = frozenset({"touch", "ls", "cat", "mkdir", "find", "grep"})


class Wording(NamedTuple):
    told: str = ""
    """What the agent did."""
    advice: str = ""
    """The same as a thing to do next time, or nothing if it would tell an agent nothing."""
    slot: str = ""
    filler: str = ""
    """Takes the place of `slot` in both, if other episodes turn out to share it."""


def describe_attempt(steps: list[Step], fault: Fault, retry_index: int) -> tuple[Wording, int]:
    """The attempt in words, and the step that made the difference."""
    failed, retry = steps[fault.index], steps[retry_index]
    if failed.call.name == REPLY:
        if retry.call.name == REPLY:
            return Wording("send another reply in the wrong format"), retry_index
        calls = sum(step.turn == retry.turn for step in steps[retry_index : retry_index + 2])
        reply = "exactly one action" if calls == 1 else "tool calls"
        return Wording(f"reply again with {reply}"), retry_index
    change = _change(failed, retry, fault.cause.key)
    done = [
        (index, part)
        for index in range(fault.index + 1, retry_index + 1)
        if steps[index].turn > failed.turn and (steps[index].status == "ok" or index == retry_index)
        for part in _parts(steps[index], failed, is_retry=index == retry_index)
    ]
    if remedy := _remedy(done, steps, fault, retry, bool(change.told)):
        return _joined(remedy[1], change, failed), remedy[0]
    if change.told:
        return change, retry_index
    if failed.parameters == retry.parameters:
        return Wording(UNCHANGED), retry_index
    if failed.action.label.endswith(" -c"):
        return Wording("correct the inline code, then run it again", REWRITE), retry_index
    return Wording(f"{_call(failed.action)} again with other arguments"), retry_index


def instead_of(old: Step, new: Step) -> Wording:
    """What the agent did in place of `old`."""
    if old.action.kind == new.action.kind == "edit":
        return Wording("edit again as the person asked")
    if (change := _change(old, new)).told:
        return change
    same = old.parameters == new.parameters
    return Wording(UNCHANGED if same else f"{_call(old.action)} with other arguments")


def _joined(remedy: Wording, change: Wording, failed: Step) -> Wording:
    """After an edit or a reread, the retry's exact arguments are beside the point."""
    is_call = remedy.told.startswith(("call", "run"))
    if is_call and (change.told.endswith("instead") or change.told.startswith("call")):
        advice = remedy.advice and change.advice and f"{remedy.advice}, then {change.advice}"
        valued = remedy if remedy.slot else change
        return valued._replace(told=f"{remedy.told}, then {change.told}", advice=advice)
    advice = remedy.advice if remedy.advice in ("", REWRITE) else f"{remedy.advice} first"
    return remedy._replace(told=f"{remedy.told}, then {_again(failed)}", advice=advice)


def _parts(step: Step, failed: Step, is_retry: bool) -> list[Action]:
    """A step's commands; of the retry, those that it put in front of the one that failed."""
    if not is_retry:
        return [*step.action.others, step.action]
    before = {part.label for part in (failed.action, *failed.action.others) if not part.edits}
    return [part for part in step.action.others if part.label not in before]


def _remedy(
    done: list[tuple[int, Action]], steps: list[Step], fault: Fault, retry: Step, changed: bool
) -> tuple[int, Wording] | None:
    """The most telling thing done between the fault and the retry."""
    failed = steps[fault.index]
    installs = [(at, part) for at, part in done if INSTALLS.search(part.label)]
    edits = [(at, part) for at, part in done if part.edits or part.label.endswith(_AD_HOC)]
    # Tests that ran to the end lacked no package.
    if installs and not (edits and fault.cause.key == "tests_fail"):
        at, install = installs[-1]
        wording = _installed(install, fault.cause.value)
        # The last package of a chain is not what cured it.
        return at, wording._replace(filler="") if fault.cause.key == "one_by_one" else wording
    if failed.action.label != retry.action.label:
        return None
    acts = [(at, part) for at, part in done if part.kind in ("run", "change", "unknown")]
    acts = [(at, part) for at, part in acts if part.label not in _TIDYING]
    if advised := [(at, part) for at, part in acts if part.label in failed.output[:4000]]:
        return advised[0][0], _step(advised[0][1], with_options=True)
    if edits and failed.action.kind != "edit":
        script = base_name(failed.action.target)
        is_own = fault.source and not failed.action.is_check
        own = is_own and any(script in map(base_name, part.edits) for _, part in edits)
        if fault.cause.key == "uncreated_script":
            return edits[0][0], Wording("write the script")
        return edits[-1][0], Wording("correct the script" if own else "edit the code", REWRITE)
    if acts and not (changed and failed.action.program) and failed.action.kind != "edit":
        at, act = acts[-1]
        undoes = fault.cause.key == "tests_fail" and act.label in UNDOES
        return at, Wording(UNDO) if undoes else _step(act, with_options=True)
    for index, part in done:
        if part.label in ("sleep", "wait"):
            return index, Wording("wait")
        if part.label in ("export", "source", "."):
            return index, _export(part, steps[index])
    looks = [(at, part) for at, part in done if part.kind == "read"]
    target = base_name(retry.action.target)
    if failed.action.kind == "edit" and fault.cause.key != "no_such_path":
        same = [at for at, part in looks if base_name(part.target) == target]
        return (same[-1], Wording("read the file")) if same else None
    if looks and (fault.cause.key == "no_such_path" or not failed.action.program):
        return looks[-1][0], _step(looks[-1][1])
    return None


def _step(action: Action, with_options: bool = False) -> Wording:
    told = _call(action, with_options)
    return Wording(told, "" if action.label in _SAYS_NOTHING else told)


def _installed(install: Action, missing: str) -> Wording:
    """What was installed, in so far as it would be the same in another task."""
    names = [word.lower().replace("-", "_") for word in install.operands]
    what = " <packages>" if names else ""
    if missing and any(name.startswith(missing.lower()) for name in names):
        told = f"run `{install.label} <name>`"
        return Wording(told, told, " <name>`", f" {missing}`")
    if any(name.partition("[")[0] == "." for name in names):
        what = " -e ." if "-e" in install.options else " ."
    elif "-r" in install.options:
        what = " -r <requirements file>"
    return Wording(f"run `{install.label}{what}`", f"run `{install.label}{what}`")


def _export(part: Action, step: Step) -> Wording:
    if not part.target:
        return Wording("set up the shell's environment")
    if part.label == "export" and _ARGUMENT.fullmatch(name := part.target.partition("=")[0]):
        setting = setting_in(step.command, name)
        return Wording(f"set `{name}`", f"set `{name}`", f"`{name}`", setting)
    return Wording("activate the project's environment", "activate the project's environment")


def _change(failed: Step, retry: Step, cause: str = "") -> Wording:
    """How the retry differs, or nothing if only in ways that belong to one task."""
    old, new = failed.action, retry.action
    if old.label != new.label:
        new = next((part for part in new.others if part.label == old.label), new)
    if old.label != new.label:
        told = f"{_call(new)} instead"
        return Wording(told, "" if new.label.endswith("<script>") else told)
    if cause == "no_such_folder":
        moves = any(part.label == "cd" for part in retry.action.others)
        return Wording("correct the path given to `cd`" if moves else "leave out the `cd`")
    if old.program:
        return _command_change(failed, retry, new, cause)
    return _parameter_change(failed, retry)


def _command_change(failed: Step, retry: Step, new: Action, cause: str) -> Wording:
    old = failed.action
    if added := sorted(set(new.options) - set(old.options)):
        if cause == "nothing_to_remove" and any(re.fullmatch(r"-\w*f\w*", each) for each in added):
            added = ["-f"]
        setting = setting_in(retry.command, added[0])
        how = _varied(old, f"with {_listed(added)}")
        advice = f"{how.advice} set" if added[-1][0] != "-" else how.advice
        return Wording(how.told, advice, f"`{added[0]}`", setting)
    if dropped := sorted(set(old.options) - set(new.options)):
        return _varied(old, f"without {_listed(dropped)}")
    if base_name(old.program) != base_name(new.program) and "<" in old.label:
        told = f"run it with `{PLACEHOLDER.sub('<name>', base_name(new.program))}` instead"
        return Wording(told, told)
    named = tuple(word.strip("'\":") for word in failed.output[:300].split() if len(word) > 3)
    left_out = set(old.operands) - set(new.operands)
    if old.kind == "change" and any(word.startswith(named) for word in left_out):
        return _varied(old, "without the path that the error names")
    return Wording()


def _parameter_change(failed: Step, retry: Step) -> Wording:
    before, after = failed.parameters, retry.parameters
    error = failed.output[:1000]
    for how, keys in (
        ("with", [key for key in after if key not in before]),
        ("without", [key for key in before if key not in after]),
        ("with a different", [key for key in after if after[key] != before.get(key)]),
    ):
        if not (keys := [key for key in keys if _ARGUMENT.fullmatch(key) and key not in _NEW_TEXT]):
            continue
        blamed = [key for key in keys if key in error or f"'{before.get(key)}'" in error]
        reshaped = [
            key for key in keys if date_shape(after.get(key)) != date_shape(before.get(key))
        ]
        keys = sorted(reshaped or blamed or keys)
        names, wording = _listed(keys), _varied(failed.action, f"{how} {_listed(keys)}")
        if how == "with a different":
            wording = wording._replace(advice=f"correct {names} in `{failed.action.label}`")
        value = parameter_value(before.get(keys[0]), after.get(keys[0]))
        if value and (len(keys) == 1 or reshaped) and not is_secret(keys[0]):
            return wording._replace(slot=names, filler=f"{names} (as `{value}`)")
        return wording
    return Wording()


def _varied(action: Action, how: str) -> Wording:
    return Wording(f"{_call(action)} again {how}", f"{_call(action)} {how}")


def _again(failed: Step) -> str:
    if failed.action.kind == "edit":
        return "edit again"
    return "run it again" if failed.action.kind == "run" else "repeat the call"


def _call(action: Action, with_options: bool = False) -> str:
    options = [each for each in action.options if each.startswith("--")][:1] if with_options else []
    label = PLACEHOLDER.sub("<name>", " ".join([action.label, *options]))
    return f"{'run' if action.program else 'call'} `{label}`"


def _listed(names: list[str]) -> str:
    return " and ".join(f"`{name}`" for name in names[:2])
