"""Reads what a heading or a lead-in makes of the text under it."""

import re
from collections.abc import Iterable

_MODAL_NOT = r"(?:(?:must|may|should|shall|can) (?:not|never)|can't|cannot|mustn't|shouldn't)"
_BARRED = r"(?:prohibited|forbidden|banned|disallowed|unacceptable|not (?:allowed|permitted))"
_DEEDS = r"(?:activit(?:y|ies)|actions?|uses?|conduct|behaviou?rs?|practices?|things)"
_THESE = r"(?:any of )?(?:this|these|the following)(?: things)?"
_BEFORE_VERBS = re.compile(
    r"don'?ts|donts?|(?:what|things) (?:not to|to never|never to) do"
    rf"|(?:what |things )?(?P<own>don't|do not|never|(?:\w+ ){{1,3}}{_MODAL_NOT})"
    rf"(?: do(?: {_THESE})?)?",
    re.I,
)
_BEFORE_DEEDS = re.compile(
    rf"(?:strictly )?{_BARRED}(?: {_DEEDS})?(?: includes?)?|prohibitions|(?:what|things) to avoid"
    rf"|(?:what|{_THESE})(?: {_DEEDS})?(?: is| are|'s) (?:strictly )?{_BARRED}",
    re.I,
)
_RETIRED = re.compile(
    r"\bno longer (?:in (?:force|effect)|appl(?:y|ies))\W*$"
    r"|(?:[(\[]|[:\u2013\u2014-] )(?:superseded|obsolete|deprecated|retired|withdrawn)"
    r"(?:\W*$| (?:by|on|in|since)\b)"
    r"|^(?:old|former|previous|superseded|obsolete) (?:\w+ )?(?:policy|policies|rules)\W*(?:\(.*)?$",
    re.I,
)


def forbids_items(opening: str) -> bool:
    """Whether it bans each item of the list under it, as "Prohibited activities" does."""
    return bool(words_before_items(opening) or _BEFORE_DEEDS.fullmatch(_bare(opening)))


def words_before_items(opening: str) -> str:
    """What each item goes on from, if anything: "interns may not", of "What interns may not do"."""
    match = _BEFORE_VERBS.fullmatch(_bare(opening))
    return match["own"] or "Do not" if match else ""


def is_retired(headings: Iterable[str]) -> bool:
    return any(map(_RETIRED.search, headings))


def _bare(opening: str) -> str:
    """Without a section's number, a symbol or a closing mark."""
    return re.sub(r"^[\W\d]+", "", opening.replace("\u2019", "'")).rstrip(" :.!?")
