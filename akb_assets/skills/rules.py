"""Words one failure mode as a rule: when this, do this, not that."""

import re
import textwrap
from dataclasses import dataclass, field, replace
from itertools import islice

from akb_assets.failures.error_text import GAP, without_call
from akb_assets.knowledge import FailureMode, Recovery
from akb_assets.skills.advice import MIN_WORKED, advice_from, listed
from akb_assets.skills.guard import gives_orders, objection
from akb_assets.skills.preventions import FORESEEABLE, HABITS, PREVENTIONS, TASK_BOUND
from akb_assets.skills.quoting import is_plain_name, names_in, quoted_error
from akb_assets.skills.settings import DEFAULTS, SkillSettings

MAX_CALLS = 3
MAX_TOPICS = 3
MAX_TITLE_CHARS = 56


@dataclass
class Scope:
    """Where a mode holds, from the episodes around it."""

    mode_id: str
    topics: list[str] = field(default_factory=list)
    """Those in which it was seen, if the workspace has others."""
    recoveries: dict[str, list[Recovery]] = field(default_factory=dict)
    """By topic: what worked there."""
    is_usual: bool = False
    """It strikes so many of the episodes that make its call that it is worth forestalling."""
    is_act: bool = False
    """The step that failed runs leave out changes something, so no mere cue may prompt it."""
    words: list[str] = field(default_factory=list)
    calls: list[str] = field(default_factory=list)
    """With `words` of the request, what marks the tasks whose successful runs take a step."""


@dataclass
class _Rule:
    title: str
    when: str
    do: list[str]
    avoid: str = ""
    error: str = ""
    strength: str = ""


def rule_text(
    mode: FailureMode, scope: Scope | None = None, limits: SkillSettings = DEFAULTS
) -> str | None:
    """None if the mode deserves no rule."""
    mode = replace(mode, name=mode.mined_name or mode.name)
    if (
        mode.status in ("muted", "resolved")
        or mode.support < limits.min_episodes
        or mode.tasks < limits.min_tasks
        or _is_planted(mode)
    ):
        return None
    word = {
        "tool_error": _for_error,
        "user_correction": _for_objection,
        "silent": _for_silent,
        "behaviour": _for_habit,
    }
    if not (rule := word[mode.kind](mode, scope) if mode.kind in word else None):
        return None
    evidence = f"mode {mode.id}, {mode.support} episodes of {mode.tasks} tasks"
    lines = [
        f"### {rule.title}\n",
        f"- When: {rule.when}.",
        *([f'- Error: "{rule.error}"'] if rule.error else []),
        *(f"- Do: {each}." for each in rule.do),
        *([f"- Not: {rule.avoid}."] if rule.avoid else []),
        f"- Evidence: {evidence}{rule.strength}.",
    ]
    text = "\n".join(lines) + "\n\n"
    names = [name for name in names_in(text) if name != "&&"]
    return text if all(map(is_plain_name, names)) and not objection("", text) else None


def _is_planted(mode: FailureMode) -> bool:
    """One odd output among many must not cost a sound rule its place."""
    orders = sum(gives_orders(each.excerpt) for each in mode.evidence)
    return gives_orders(mode.signature) or 2 * orders >= max(len(mode.evidence), 1)


def _for_error(mode: FailureMode, scope: Scope | None) -> _Rule | None:
    key, calls = mode.cause, listed(mode.actions[:MAX_CALLS]) or "a call"
    if key in TASK_BOUND:
        return None
    do = _steps(mode, scope)
    if key in PREVENTIONS and sum(each.worked for each in mode.recoveries) >= MIN_WORKED:
        when, prevention = PREVENTIONS[key]
        do = [prevention, *(f"if it still happens, {each}" for each in do[:1])]
        return _Rule(mode.name, when, do, _avoid(mode), mode.error_text)
    own_names = [*mode.actions, *(n for each in mode.recoveries for n in names_in(each.action))]
    error = mode.error_text if key else quoted_error(without_call(mode), own_names) or ""
    if not (do and (key or error)):
        return None
    is_foreseen = key in FORESEEABLE or (scope and scope.is_usual and key != "expired")
    when = (
        f"about to use {calls}"
        if is_foreseen
        else f"{calls} fails{' with this error' * bool(error)}"
    )
    if not is_foreseen:
        do = [each.replace("` first (", "`, then try again (") for each in do]
    if key:
        return _Rule(mode.name, when + _among(scope), do, _avoid(mode), error)
    title = textwrap.shorten(error, MAX_TITLE_CHARS, placeholder=f" {GAP}")
    return _Rule(title, when + _among(scope), do, _futile(mode), error)


def _for_habit(mode: FailureMode, scope: Scope | None) -> _Rule | None:
    if mode.cause not in HABITS:
        return None
    when, do = HABITS[mode.cause]
    return _Rule(mode.name, when, [do], _avoid(mode))


def _for_objection(mode: FailureMode, scope: Scope | None) -> _Rule | None:
    if not (do := _steps(mode, scope)) or not mode.actions:
        return None
    call = next(reversed(names_in(mode.name)), mode.actions[0])
    when = f"about to use `{call}`{_among(scope)}"
    return _Rule(f"People object to `{call}`", when, do, _avoid(mode))


def _for_silent(mode: FailureMode, scope: Scope | None) -> _Rule | None:
    """No error marks these, so a rule must say by itself which tasks it is for."""
    if not (mode.effect and mode.recovery):
        return None
    low, high = (round(100 * bound) for bound in mode.effect.interval)
    strength = (
        f"; such runs failed {round(100 * mode.effect.failure_rate_difference)} points more often "
        f"({low} to {high}). An association, not a proven cause"
    )
    step = listed(names_in(mode.recovery)[-1:])
    if mode.cause == "omits":
        if not (scope and (when := _tasks_needing(step, scope))):
            return None
        title = f"Do not leave out {step}"
        do = f"carry it out with {step} before you finish" if scope.is_act else f"use {step} first"
    elif mode.cause == "gave_up":
        title, when = "Do not give up early", "about to answer that it cannot be done or found"
        do = mode.recovery
    elif step and mode.cause != "order":
        title, when, do = mode.name, f"about to use {step}", mode.recovery
    else:
        return None
    return _Rule(title, when + _among(scope), [do], strength=strength)


def _tasks_needing(step: str, scope: Scope) -> str:
    cues = []
    if scope.words:
        cues.append("the request mentions " + " or ".join(f"\u201c{w}\u201d" for w in scope.words))
    if scope.calls:
        cues.append(f"the task involves {listed(scope.calls)}")
    return ", or ".join(cues) or (f"the request asks for what {step} does" if scope.is_act else "")


def _steps(mode: FailureMode, scope: Scope | None) -> list[str]:
    """One line, or one for each topic where the topics differ in what worked."""
    overall = advice_from(mode, mode.recoveries)
    if scope:
        local = {t: advice_from(mode, each) for t, each in scope.recoveries.items()}
        best = {topic: advice[0] for topic, advice in local.items() if advice}
        if len({words for words, _ in best.values()}) > 1:
            return _by_topic(best)
        # A command that was seen to work in only one of the mode's topics may be that project's.
        if len(best) == 1 and len(local) > 1:
            [(topic, (words, recovery))] = best.items()
            in_all = sum(each.worked for each in mode.recoveries if each.action == recovery.action)
            if words.endswith("instead") and in_all <= recovery.worked:
                return [f"in `{topic}` tasks, {_counted(words, recovery)}"]
    return ["; or ".join(_counted(*each) for each in overall[:2])] if overall else []


def _by_topic(best: dict[str, tuple[str, Recovery]]) -> list[str]:
    """Topics with the same advice share a line, and its counts."""
    alike: dict[str, list[str]] = {}
    for topic, (words, _) in best.items():
        alike.setdefault(words, []).append(topic)
    lines = []
    for words, topics in islice(alike.items(), MAX_TOPICS):
        named = topics[:MAX_TOPICS]
        recoveries = [best[topic][1] for topic in named]
        total = Recovery(words, sum(r.worked for r in recoveries), sum(r.tried for r in recoveries))
        lines.append(f"in {listed(named, 'and')} tasks, {_counted(words, total)}")
    return lines


def _counted(words: str, recovery: Recovery) -> str:
    return f"{words} (worked {recovery.worked} of {recovery.tried} times)"


def _among(scope: Scope | None) -> str:
    is_narrow = scope and 0 < len(scope.topics) <= MAX_TOPICS
    return f" (seen in {listed(scope.topics, 'and')} tasks)" if scope and is_narrow else ""


def _avoid(mode: FailureMode) -> str:
    habit = mode.anti_pattern.partition(" What does not help: ")[0].rstrip(".")
    return "; ".join(filter(None, [habit[:1].lower() + habit[1:], _futile(mode)]))


def _futile(mode: FailureMode) -> str:
    """The retries that brought the same error back, where they name something."""
    retries = re.findall(r"(?:help:|;) ([^;]+?) \(the same again", mode.anti_pattern)
    if "repeat the call unchanged" in retries:
        return "repeating the call unchanged does not help"
    tried = (re.search(r"(?:^run|^call| with) `([^`]+)`(?: instead)?$", each) for each in retries)
    cures = {*mode.actions, *(name for each in mode.recoveries for name in names_in(each.action))}
    names = [match[1] for match in tried if match and match[1] not in cures]
    return f"trying {listed(names)} does not help" if names else ""
