"""Finds the decisions in chat threads and tickets."""

import re

from akb_assets.rules import language
from akb_assets.rules.clauses import as_sentence, clauses
from akb_assets.rules.outline import Item, outline, plain, sentences
from akb_assets.rules.quantities import quantities_in
from akb_assets.rules.statements import MAX_SENTENCE_CHARS, Statement, stated
from akb_assets.rules.words import terms

_SPEAKER = re.compile(r"([^:\n]{1,60}): ")
_ROLE = re.compile(r"<[A-Z]|Requester|Agent|Resolution")
_DECIDED = re.compile(
    r"(?:(?:ok|okay|so|yes|no|team|all)\W+)*(?:(?:final )?decision|decided|agreed|reminder"
    r"|(?:new )?(?:policy|rule)"
    r"|going forward|from now on|effective (?:today|immediately)"
    r"|we(?:'ve| have)? (?:decided|agreed)(?: that)?"
    r"|(?:our|the) (?:policy|rule) is(?: that)?)(?:\s*[:,\u2014-]\s*|(?<=that) |(?<=on) |(?<=forward) )",
    re.I,
)
_CASUAL = re.compile(
    r"\b(?:you|your|me|maybe|perhaps|probably|might|guess|think|seems?|hopefully|lol|please|thanks"
    r"|today|tomorrow|tonight|this|that one|here|it|(?:we|someone|somebody) (?:should|need|can|have to))\b",
    re.I,
)
_LOWER_CASE_START = re.compile(
    r"(?<=[\w%]{2}[.!?])(?<!\betc\.)(?<!\bvs\.)(?<!approx\.)(?<!\bincl\.)(?<!\bmax\.)"
    r"(?<!\bmin\.) +(?=[a-z])"
)
"""In chat a sentence often starts with no capital."""


def messages(text: str) -> list[str]:
    """What was said, without the speakers, and without a requester's words: they set no policy."""
    said, speaker = [], ""
    for part in outline(text):
        for item in (part, *part.items) if isinstance(part, Item) else ():
            match = _SPEAKER.match(item.text) if item is part else None
            if match and (_ROLE.match(match[1]) or not speaker):
                speaker, item = match[1], Item(item.text[match.end() :])
            if speaker != "Requester":
                said.append(item.text)
    return said


def decisions(text: str) -> list[Statement]:
    """Talk is held to a higher bar: a decision that is called one, or an impersonal rule."""
    found = []
    written = (each for message in messages(text) for each in sentences(message))
    for quote in (part for each in written for part in _LOWER_CASE_START.split(each)):
        sentence = plain(quote)
        if decided := _DECIDED.match(sentence):
            sentence = sentence[decided.end() :]
            is_rule = len(terms(sentence)) > 1 and "?" not in sentence
        else:
            is_firm = language.polarity(sentence) != "allows" or quantities_in(sentence)
            is_rule = (
                bool(is_firm or re.search(r"allowed|permitted|only", sentence))
                and not _CASUAL.search(sentence)
                and not re.search(r"\b(?:should|needs? to|ha(?:s|ve) to|can't)\b", sentence)
                and language.is_rule(sentence, takes_orders=False)
            )
        if is_rule and len(sentence) <= MAX_SENTENCE_CHARS:
            found += [stated(as_sentence(each), [quote], []) for each in clauses(sentence)]
    return found
