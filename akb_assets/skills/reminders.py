"""Words a rule for the moment after its error: only what applies, and the command to run next."""

import re

from akb_assets.cells.taxonomy import topic_name
from akb_assets.skills.document import SkillRule
from akb_assets.skills.next_command import next_command
from akb_assets.skills.quoting import names_in

_BULLET = re.compile(r"\n(?=- )")
_NOT_NEEDED = ("- When:", "- Error:", "- Evidence:")
_DO = "- Do: "
_AFTER_ALL = f"{_DO}if it still happens, "
_FOR_TOPICS = re.compile(rf"{_DO}in ((?:`[^`]+`(?:, | and )?)+) tasks, ")
_SEEN_IN = re.compile(r" \(seen in [^()]+ tasks\)")


def reminder(
    rule: SkillRule, command: str = "", error: str = "", project: str | None = None
) -> str:
    """`command` is the shell command line that failed. Lines that a person added all stay."""
    below_heading = "\n" + rule.text.replace("\r\n", "\n").partition("\n")[2]
    bullets = [each.strip() for each in _BULLET.split(below_heading) if each.strip()]
    when = next((each for each in bullets if each.startswith("- When:")), "")
    kept = [each for each in bullets if not each.startswith(_NOT_NEEDED)]
    topic = topic_name(project or "")
    kept = _for_topic(_without_prevention(kept), topic)
    scope = _SEEN_IN.search(when)
    lines = [f"{rule.title}{scope[0] if scope else ''}", *kept]
    advice = [each.removeprefix(_DO) for each in kept if each.startswith(_DO)]
    applies = len(advice) == 1 and (not scope or topic in names_in(scope[0]))
    if applies and (retry := next_command(advice[0], command, error, names_in(when))):
        lines.append(f"\nFor the command that failed, that is:\n\n```bash\n{retry}\n```")
    return "\n".join(lines)


def _without_prevention(bullets: list[str]) -> list[str]:
    """It is too late for the line that says how to keep clear of the error."""
    for at, bullet in enumerate(bullets):
        if at and bullet.startswith(_AFTER_ALL) and bullets[at - 1].startswith(_DO):
            return [*bullets[: at - 1], bullet.replace(_AFTER_ALL, _DO, 1), *bullets[at + 1 :]]
    return bullets


def _for_topic(bullets: list[str], topic: str) -> list[str]:
    """Where topics have lines of their own and this is one of them, the others' lines go."""
    scopes = [_FOR_TOPICS.match(each) for each in bullets]
    if not any(scope and topic in names_in(scope[1]) for scope in scopes):
        return bullets
    return [
        _DO + bullet[scope.end() :] if scope else bullet
        for bullet, scope in zip(bullets, scopes, strict=True)
        if not scope or topic in names_in(scope[1])
    ]
