"""Reads a question: which of its words must be matched, and what sort of answer it wants."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

from akb_assets.answers.sorts import Test, figure_test, form_tests, term_to_define
from akb_assets.answers.vocabulary import (
    EMPTY_WORDS,
    GENERAL_ROOTS,
    SYNONYMS,
    key_of,
    keys_in,
    root,
)
from akb_assets.rules.quantities import without_quantities
from akb_assets.search.terms import bounded, words_in

STANDS_ALONE = 3
"""A question with this many main terms is understood without the sentences around it."""
ASKING_CHARS = 500

_FRAME = re.compile(
    r"\bhow (?:many|much|long|often|soon|quickly|fast|early|late|far|frequently|big|large)\b"
    r"|\b(?:tell|show) me\b|\bstands? for\b|\b\w+n['\u2019]t\b",
    re.I,
)


@dataclass(frozen=True)
class Term:
    words: str
    """A word, or a pair such as `sign off` or `sev 2`."""
    is_minor: bool = False
    """A general word, or one of the asker's story: an answer often does without it."""

    @property
    def forms(self) -> tuple[str, str]:
        """The index's stemmer parts some forms that share a root, such as `status` and `statuses`."""
        return self.words, key_of(self.words)

    @property
    def synonyms(self) -> list[str]:
        return SYNONYMS.get(key_of(self.words), [])


@dataclass(frozen=True)
class Question:
    terms: list[Term]
    pairs: set[str]
    """The keys of all its neighbouring words."""
    has_figure: Test | None
    forms: list[Test]
    wants_definition: bool

    def search_terms(self) -> list[str]:
        own = [form for term in self.terms for form in term.forms]
        alike = [each for term in self.terms if not term.is_minor for each in term.synonyms]
        return bounded(list(dict.fromkeys(own + alike)))


def understood(question: str) -> Question:
    asking = " ".join(each for each in re.split(r"(?<=[.!?])\s+", question) if each.endswith("?"))
    asked, told = list(_terms(asking)), list(_terms(question))
    if sum(not term.is_minor for term in asked) >= STANDS_ALONE:
        told = [replace(term, is_minor=True) for term in told]
    terms = {key_of(term.words): term for term in (*told, *asked)}
    pairs = {key for key in keys_in(question) if " " in key}
    plain = " ".join((asking or question).lower().split())[:ASKING_CHARS]
    plain = re.sub(r"\b(what|who)['\u2019]s\b", r"\1 is", plain)
    tests = figure_test(plain), form_tests(plain)
    return Question(bounded(list(terms.values())), pairs, *tests, bool(term_to_define(plain)))


def _terms(question: str) -> Iterator[Term]:
    """The asker's own figures are left out: the answer has the limit, and not them."""
    words = deque(words_in(_FRAME.sub(" ", without_quantities(question))))
    while words:
        word, after = words.popleft(), words[0] if words else ""
        is_labelled = word not in EMPTY_WORDS and len(after) == 1 and after.isdigit()
        if is_labelled or (after and key_of(f"{word} {after}") in SYNONYMS):
            yield Term(f"{word} {words.popleft()}")
        elif word not in EMPTY_WORDS:
            yield Term(word, root(word) in GENERAL_ROOTS)
