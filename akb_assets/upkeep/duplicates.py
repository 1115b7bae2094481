"""The audit's search for failure modes, documents and rules that are there twice."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from akb_assets.documents.passages import FRONT_MATTER
from akb_assets.knowledge import FailureMode
from akb_assets.rules import scopes
from akb_assets.rules.quantities import dimension, magnitude
from akb_assets.rules.records import Rule
from akb_assets.rules.words import terms
from akb_assets.store.ledger import Ledger
from akb_assets.upkeep.likeness import alike
from akb_assets.upkeep.records import Change, Fault
from akb_assets.upkeep.run import Upkeep
from akb_assets.upkeep.wording import MAX_QUOTE_CHARS, cut, several, short_source

WORTH_ASKING = 0.5
"""Modes this alike, though under the threshold, are put to a model."""
MAX_ASKED = 20
WORDS_IN_SHINGLE = 3
SHORT_TEXT_WORDS = 50
"""In a text shorter than this, one other word makes another statement."""
NEARLY_SAME = 0.99
"""The most for a document with lines of its own. A likeness of 1 means that nothing is lost."""

# They turn a rule round, yet are not among its terms.
_TURNING_WORD = re.compile(r"\b(?:off|not|no|before|after|above|below|without|unless|until)\b")
# What file managers, browsers and people add to the name of a copy.
_MARK_OF_COPY = re.compile(
    r"(?<![a-z])(?:cop(?:y|ies|ie|ia)|kopie|dup(?:licate)?|backups?|bak|old|archived?|draft|mirror)"
    r"(?![a-z])|\(\d+\)| \d(?=\.\w+$)",
    re.I,
)
# Each stands beside what it licenses, and differs from the others by the one line that matters.
_LICENCE = re.compile(r"(?:^|/)(?:licen[cs]e|copying|notice)(?:\.\w+)?$", re.I)


@dataclass
class Sameness:
    same_cause: bool


class _Document(NamedTuple):
    id: str
    version: int
    source: str
    part: str
    date: str
    text: str

    @property
    def body(self) -> str:
        matter = FRONT_MATTER.match(self.text)
        return self.text[matter.end() if matter else 0 :]

    @property
    def name(self) -> str:
        return f"{short_source(self.source)} {self.part}".strip()


def of_modes(upkeep: Upkeep, modes: Sequence[FailureMode], problems: list[str]) -> Iterator[Fault]:
    """`modes` come by support, so the smaller joins the larger."""
    by_id = {mode.id: mode for mode in modes}
    # Under a catalogued cause, a different signature is a different value: `git` is not `pytest`.
    signatures = {mode.id: mode.signature for mode in modes if not mode.cause}

    def fits(kept: str, other: str) -> bool:
        one, two = by_id[kept], by_id[other]
        return one.kind == two.kind and bool(set(one.actions) & set(two.actions))

    pairs = alike(signatures, upkeep.settings.upkeep.similarity, fits=fits)
    if upkeep.models:
        joining = {other for _, other, _ in pairs}
        staying = {kept for kept, _, _ in pairs}
        rest = {key: text for key, text in signatures.items() if key not in joining}
        for kept, other, score in alike(rest, WORTH_ASKING, fits=fits)[:MAX_ASKED]:
            data = [{"error": by_id[each].signature} for each in (kept, other)]
            said = upkeep.ask("same_failure", data, Sameness, problems)
            if said and said.same_cause and other not in staying:
                pairs.append((kept, other, score))
    for kept, other, score in pairs:
        text = (
            f'"{cut(by_id[other].name)}" looks like the same failure as "{cut(by_id[kept].name)}".'
        )
        repair = Change("merge_mode", other, kept)
        yield Fault("duplicate_mode", other, text, f"akb failures {other}", repair, score)


def of_documents(ledger: Ledger, threshold: float) -> Iterator[Fault]:
    rows = ledger.execute(
        "SELECT document_id, version, source, part, coalesce(date, ''), text FROM documents "
        "WHERE text != '' ORDER BY key"
    )
    documents = [each for each in map(_Document._make, rows) if not _LICENCE.search(each.source)]
    held = {each.id: each for each in _originals_first(documents)}
    texts = {key: each.text for key, each in held.items()}
    pairs = alike(texts, threshold, WORDS_IN_SHINGLE, lambda a, b: _may_be_copy(held[a], held[b]))
    for kept_id, other_id, score in pairs:
        kept, other = held[kept_id], held[other_id]
        if own := _lines(other.text) - _lines(kept.text):
            score = min(score, NEARLY_SAME)
            text = (
                f"{other.name} is {score:.0%} like {kept.name}, "
                f"and has {several(len(own), 'line')} of its own{_example(own)}."
            )
        else:
            score, text = 1, f"{other.name} says nothing that {kept.name} does not."
        repair = Change("retire_document", other.id, kept.id, (other.version, kept.version))
        command = shlex.join(["akb", "docs", "show", other.id])
        yield Fault("duplicate_document", other.id, text, command, repair, score)


def _example(lines: set[str]) -> str:
    """Whole or not at all: the text goes into a proposal, where half a name could not be erased."""
    short = sorted(line for line in lines if len(line) <= MAX_QUOTE_CHARS)
    if not short:
        return ""
    return f'{", such as" if len(lines) > 1 else ":"} "{max(short, key=len).rstrip(".")}"'


def _originals_first(documents: list[_Document]) -> list[_Document]:
    """By name, then the newer text, then as given. A date does not make the same text any newer."""
    newest = {each.body: each.date for each in sorted(documents, key=lambda each: each.date)}
    by_date = sorted(documents, key=lambda each: newest[each.body], reverse=True)
    return sorted(by_date, key=lambda each: len(_MARK_OF_COPY.findall(each.source)))


def _may_be_copy(kept: _Document, other: _Document) -> bool:
    """Short texts, and the records of one file, differ by just the words that matter."""
    is_short = len(other.text.split(maxsplit=SHORT_TEXT_WORDS)) < SHORT_TEXT_WORDS
    if is_short or kept.source == other.source:
        return _lines(other.body) <= _lines(kept.body)
    return True


def _lines(text: str) -> set[str]:
    return {" ".join(line.split()) for line in text.splitlines()} - {""}


def of_rules(rules: Sequence[Rule], threshold: float) -> Iterator[Fault]:
    """Those that the compiler kept apart for their wording alone. Those of two sources are one fault."""
    by_id = {rule.id: rule for rule in rules if not (rule.steps or rule.exception_to)}
    words = {key: terms(rule.statement) for key, rule in by_id.items()}

    def fits(kept: str, other: str) -> bool:
        one, two = by_id[kept], by_id[other]
        if _force(one) != _force(two) or other in one.contradicts:
            return False
        if one.statement == two.statement or _turns(one) != _turns(two):
            return False
        ours, theirs = set(words[kept]), set(words[other])
        # With a word of its own on each side, they are about different things.
        if (ours - theirs and theirs - ours) or (ours ^ theirs) & scopes.QUALIFIERS:
            return False
        is_one_document = one.evidence[0].document_id == two.evidence[0].document_id
        return not scopes.differ(one.headings, two.headings, frozenset(ours), is_one_document)

    texts = {key: " ".join(each) for key, each in words.items()}
    by_sources: dict[tuple[str, ...], list[tuple[Rule, Rule]]] = defaultdict(list)
    for kept, other, _ in alike(texts, threshold, fits=fits):
        pair = by_id[kept], by_id[other]
        by_sources[tuple(sorted({each.evidence[0].source for each in pair}))].append(pair)
    scattered = []
    for sources, pairs in sorted(by_sources.items(), key=lambda each: -len(each[1])):
        if len(pairs) == 1:
            scattered += pairs
        else:
            names = " and ".join(map(short_source, sources))
            remedy = "If one replaces the other, remove it." if sources[1:] else "Keep one wording."
            yield _worded_twice(pairs, f" in {names}", remedy)
    if scattered:
        yield _worded_twice(scattered, "", "Keep one wording.")


def _worded_twice(pairs: list[tuple[Rule, Rule]], where: str, remedy: str) -> Fault:
    first, rule = pairs[0]
    text = (
        f"{several(len(pairs), 'rule')} worded twice{where}, such as "
        f'"{cut(rule.statement).rstrip(".")}" (compare rule {first.id}). {remedy}'
    )
    return Fault("duplicate_rule", rule.id, text, f"akb rules {rule.id}")


def _turns(rule: Rule) -> set[str]:
    return set(_TURNING_WORD.findall(rule.statement.casefold()))


def _force(rule: Rule) -> object:
    limits = [(dimension(each), each.comparator, magnitude(each)) for each in rule.quantities]
    return rule.polarity, rule.is_exclusive, limits
