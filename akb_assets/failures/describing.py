"""Puts a mode's evidence into words. Only what several episodes share gets into them."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from akb_assets.failures.attempt_wording import UNCHANGED
from akb_assets.failures.catalogue import KNOWN
from akb_assets.failures.causes import HOOK_BLOCKS
from akb_assets.failures.error_text import GAP, words_seen
from akb_assets.failures.grouping import Facts, Tally
from akb_assets.knowledge import Recovery
from akb_assets.statistics import wilson
from akb_assets.steps.pairing import REPLY

RECOVERIES_SHOWN = 6
SHARED = 0.8
MAX_GIST_CHARS = 110

_MASK = re.compile(r"<(?:name|n|path|value)>")
_CLAUSE_END = re.compile(r"[,;] ")
_CODE = re.compile(r"`([^`]+)`")
_BLAND_TYPE = re.compile(r"^(?:Value|Runtime|Type)Error: (?=\S+ \S)")
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z_.-]{0,39}|[a-z]+\d[a-z]*")


@dataclass
class Description:
    name: str
    signature: str
    subject: str
    root_cause: str
    failing_sequence: list[str]
    anti_pattern: str
    recoveries: list[Recovery]
    fix_terms: tuple[str, ...] = ()
    error_text: str = ""


def describe_error(facts: Facts) -> Description:
    totals = facts.totals
    action = next((each for each, _ in facts.prevailing("action", 0)), "")
    known = KNOWN.get(totals["cause"])
    terms = [term for term, count in facts.prevailing("fix_term", 0.4) if count >= 3]
    fix_terms = tuple(t for t in terms if not any(t in each and t != each for each in terms))[:3]
    if known:
        value = "<name>" if totals["is_family"] else facts.commonest("value")
        name = known.family_name if totals["is_family"] else known.name.format(value=value)
        signature, subject = totals["signature"], known.subject
        why, avoid = (_filled(text, value) for text in (known.why, known.avoid))
    else:
        signature = _with_shared_names(facts.commonest("wording"), facts)
        is_script = action.endswith(("<script>", " -c"))
        caller = "The agent's script" if is_script else f"`{action}`" if action else "The call"
        message = _MASK.sub(GAP, _BLAND_TYPE.sub("", signature.removeprefix(f"{action}: ")))
        is_one_call = facts.prevailing("action", SHARED) and not message.startswith(HOOK_BLOCKS)
        gist = _first_clauses(message)
        name = f"{caller} fails: {gist}" if is_one_call else gist
        subject = "scripts" if is_script else "tools"
        why, avoid = _inferred_cause(facts, caller, message, fix_terms)
    recoveries = ranked(facts)
    sentences = [why, _where(facts), _values(facts), _outcome(facts, recoveries)]
    sentences.append(_what_fixes_add(facts, fix_terms))
    sequence = [f"`{step}`" for step, _ in facts.prevailing("previous", 0.5)[:1] if step != REPLY]
    call = {REPLY: "the agent replies", "": "a call"}.get(action, f"`{action}`")
    sequence += [call, f"error: {signature}"]
    return Description(
        *(name[0].upper() + name[1:], signature, subject, prose(sentences), sequence),
        *(anti_pattern_of(facts, avoid), recoveries, fix_terms),
        error_text=_error_text(facts) if known and known.subject != "tests" else "",
    )


def _first_clauses(message: str) -> str:
    """A long message mostly goes on to give advice, which does not belong in a name."""
    ends = [each.start() for each in _CLAUSE_END.finditer(message, 30, MAX_GIST_CHARS)]
    return message[: ends[-1]] if ends and len(message) > MAX_GIST_CHARS else message


def _tellable(facts: Facts) -> list[dict[str, Any]]:
    """The attempts that name no command, option or parameter of only one episode."""
    shared = {action for action, _ in facts.prevailing("action", 0)}
    for each in facts.attempts:
        shared.update(_CODE.findall(each["action"]) if each["episodes"] > 1 else ())
    return [each for each in facts.attempts if shared.issuperset(_CODE.findall(each["action"]))]


def ranked(facts: Facts) -> list[Recovery]:
    """By the lower bound of the success rate, so that 29 of 31 beats 1 of 1. Once may be luck."""
    helped = [each for each in _tellable(facts) if each["worked"]]
    helped.sort(
        key=lambda a: (
            a["worked"] < 2,
            -wilson(a["worked"], a["tried"])[0],
            -a["worked"],
            a["action"],
        )
    )
    return [
        Recovery(each["action"], each["worked"], each["tried"], each["advice"])
        for each in helped[:RECOVERIES_SHOWN]
    ]


def anti_pattern_of(facts: Facts, avoid: str) -> str:
    retries = [
        f"{each['action']} (the same again {each['recurred']} of {each['tried']} times)"
        for each in _futile(facts)
    ]
    return prose([avoid, f"What does not help: {'; '.join(retries)}" if retries else ""])


def _futile(facts: Facts) -> list[dict[str, Any]]:
    futile = [a for a in _tellable(facts) if a["recurred"] >= 2 and a["recurred"] > a["worked"]]
    return sorted(futile, key=lambda each: (-each["recurred"], each["action"]))[:2]


def _error_text(facts: Facts) -> str:
    value = "" if facts.totals["is_family"] else facts.commonest("value")
    value = value if value in facts.totals["signature"] else ""
    seen = Counter(words_seen(each["message"], value) for each in facts.examples)
    return min(filter(None, seen), key=lambda text: (-seen[text], text), default="")


def _outcome(facts: Facts, recoveries: list[Recovery]) -> str:
    """How it ended for the agents that met it."""
    totals = facts.totals
    ended = f"The agent got past it in {totals['recovered']} of {totals['support']} episodes"
    if recoveries and recoveries[0].worked > max(1, recoveries[0].tried / 2):
        return f"{ended}; the surest way was to {recoveries[0].action}"
    if 2 * totals["not_retried"] > totals["occurrences"]:
        return f"{ended}, and {totals['not_retried']} of {totals['occurrences']} times did not try again"
    return ended


def _inferred_cause(
    facts: Facts, caller: str, message: str, fix_terms: tuple[str, ...]
) -> tuple[str, str]:
    """For an error outside the catalogue, what cured it is the best clue to what caused it."""
    best = next((each.action for each in ranked(facts) if each.worked > 1), "")
    said = f"\u201c{message}\u201d"
    if message.startswith(HOOK_BLOCKS):
        why = "A hook of this project checks the call and turns it down, so it does not go through"
        return why, "Making a call that the project's hooks forbid"
    changed = best.partition(" again ")[2].partition(" (as ")[0]
    names = " and ".join(re.findall(r"`[^`]+`", changed))
    first = re.match(r"(?:call|run) (`[^`]+`), then", best)
    if first and "with a different" in best:
        why = (
            f"{caller} is given a {names} that it rejects with {said}; {first[1]} has the right one"
        )
        return why, f"Passing {names} without first getting it from {first[1]}"
    if first:
        why = f"{caller} depends on an earlier {first[1]}, and without it fails with {said}"
        return why, f"Skipping {first[1]}"
    if "with a different" in best:
        why = f"{caller} is given a value for {names} that it rejects with {said}"
        return why, f"Passing {names} without checking it first"
    if "again without" in best and names:
        return f"Passing {names} makes {caller} fail with {said}", f"Passing {names}"
    if "again with" in best and names:
        return f"{caller} needs {names} here, and otherwise fails with {said}", f"Omitting {names}"
    if best.startswith("correct the"):
        lacks = f"leaves out `{fix_terms[0]}`, and " if fix_terms else ""
        why = (
            f"The agent's own script {lacks}stops with {said}. The project's code is not at fault: "
            "changing the script alone cured it"
        )
        return why, "Writing a script from memory of how the project is set up"
    if best.startswith("edit the code"):
        why = f"The code as it stood raises {said}; the error went only once that code was edited"
        return why, "Running it again before the code that raises the error is changed"
    if best.endswith("instead"):
        return f"{caller} is the wrong way to do this here: {said}", f"Using {caller} for this"
    if best == UNCHANGED or best.startswith("wait"):
        return (
            f"{said} passes by itself: the same call worked later",
            "Giving up at the first error",
        )
    why = f"{caller} stops with {said}. No one cure worked twice, so the traces show no more of why"
    return why, f"Going on with {caller[0].lower()}{caller[1:]} without finding out why it fails"


def _with_shared_names(template: str, facts: Facts) -> str:
    """Unmask a name that is the same in nearly every episode: it belongs to the cause."""
    masks = _MASK.findall(template)
    parts = [re.escape(part) for part in _MASK.split(template)]
    slots = re.compile(r"""['"`]?(.+?)['"`]?""".join(parts) + r"(?:[\s.,]|$)", re.I)
    found = [m.groups() for each in facts.examples if (m := slots.search(each["message"]))]
    if facts.totals["tasks"] < 3 or len(found) < 3:
        return template
    filled = []
    for mask, values in zip(masks, zip(*found, strict=True), strict=True):
        value, count = Counter(values).most_common(1)[0]
        is_shared = count >= SHARED * len(facts.examples) and _PLAIN_NAME.fullmatch(value)
        filled.append(value if is_shared and mask == "<name>" else mask)
    values_in_order = iter(filled)
    return _MASK.sub(lambda _: next(values_in_order), template)


def _filled(text: str, value: str) -> str:
    return text.replace("`{value}`", "it") if value == "<name>" else text.format(value=value)


def _where(facts: Facts) -> str:
    totals, (action, count) = facts.totals, next(iter(facts.tallies["action"]), ("", 0))
    if action == REPLY:
        return f"It happened {totals['occurrences']} times in {totals['support']} episodes"
    if not (calls := facts.prevailing("action", 0)[:3]):
        return "It strikes another call in each episode"
    where = f"By episodes, it strikes {counted(calls)}"
    if len(calls) == 1 and count < totals["support"]:
        where = f"{count} of its {totals['support']} episodes meet it in `{action}`"
    if len(calls) == 1 and count == totals["support"]:
        where = f"All {count} episodes meet it in `{action}`"
    after, times = next(iter(facts.prevailing("previous", 0.5)), (action, 0))
    if after == REPLY:
        return f"{where}; in {times}, straight after a reply that the harness discarded"
    is_telling = after != action and not after.endswith("<file>")
    return f"{where}; in {times}, straight after `{after}`" if is_telling else where


def _values(facts: Facts) -> str:
    repeated = facts.prevailing("value", 0) if facts.totals["is_family"] else []
    return f"Seen more than once: {counted(repeated[:5])}" if repeated else shared_topic(facts)


def shared_topic(facts: Facts) -> str:
    topics = facts.prevailing("topic", 1)
    return f"It is seen only in `{topics[0][0]}`" if topics else ""


def _what_fixes_add(facts: Facts, terms: tuple[str, ...]) -> str:
    added = counted([each for each in facts.tallies["fix_term"] if each[0] in terms])
    return f"Those that recovered mostly added {added}" if terms else ""


def counted(tally: Tally) -> str:
    return ", ".join(f"`{value}` ({count})" for value, count in tally)


def prose(sentences: list[str]) -> str:
    return " ".join(f"{each[0].upper()}{each[1:]}." for each in sentences if each)
