"""Plans the queries for a gap. They rest on the gap alone, so no page can steer them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby

from akb_assets.llm.cleaning import Clean
from akb_assets.research.outgoing import outgoing, public_runs
from akb_assets.search.terms import STOP_WORDS, words_in
from akb_assets.upkeep.records import Gap
from akb_assets.upkeep.run import Upkeep

QUERIES_PER_ROUND = 3
MAX_KEYWORDS, SUBJECT_WORDS, MAX_CLAUSE_WORDS = 8, 3, 12

_LIGHT_WORDS = """get gets go happen happens keep keeps know long make many mean means much
    need needs often please say says tell use want way""".split()
_NEGATIONS = {"no", "not", "cannot"}
_FILLER = (STOP_WORDS | {*_LIGHT_WORDS}) - _NEGATIONS
_ANGLES = (
    (r"^why\b|\b(?:error|fails?|failing|failed)\b", "troubleshooting"),
    (r"\b(?:max(?:imum)?|min(?:imum)?|limits?|quotas?)\b|^how many\b", "limits"),
    (r"^how (?:long|soon)\b", "duration"),
    (r"\b(?:costs?|prices?|fees?)\b", "pricing"),
    (r"^how (?:do|to|can|should)\b", "tutorial"),
    (r"^(?:can|may|must|who)\b|\ballowed\b", "policy"),
)
"""For each form of question, a word of the pages that answer it."""


@dataclass
class Plan:
    queries: list[str]


def plan(upkeep: Upkeep, gap: Gap, tried: Sequence[str], problems: list[str]) -> list[str]:
    """With queries already `tried`, broader ones."""
    if not (question := outgoing(gap.question, upkeep.clean)):
        return []
    first, broader = local_queries(gap, upkeep.clean)
    queries = broader if tried else first
    data = {"question": question, "tried": list(tried)}
    if said := upkeep.ask("plan_queries", data, Plan, problems):
        queries[1:1] = (outgoing(each, upkeep.clean) for each in said.queries)
    return _new(queries, tried)[:QUERIES_PER_ROUND]


def local_queries(gap: Gap, clean: Clean) -> tuple[list[str], list[str]]:
    """Those of the first round and those of the second, written without a model."""
    question = outgoing(gap.question, clean)
    if not _keywords(question):
        return [], []
    if gap.error:
        first, broader = _for_error(
            question, public_runs(gap.error, clean), outgoing(gap.tool, clean)
        )
    elif gap.kind == "old_rules":
        first, broader = _for_old_source(question)
    else:
        first, broader = _for_question(question)
    first = _new(first, ())
    return first, _new(broader, first)


def _for_error(meaning: str, runs: list[str], tool: str) -> tuple[list[str], list[str]]:
    """The exact words with the tool; what they mean, as others put it; the terms in any order."""
    telling = sorted(runs, key=lambda run: len(_keywords(run)), reverse=True)[:2]
    exact = [_clause(run) for run in runs if run in telling and _keywords(run)] or [meaning]
    quoted = [f'"{each}"' if " " in each else each for each in exact]
    terms = _keywords(" ".join(exact))
    named = [word for word in tool.split() if word not in terms]
    first = [
        " ".join([*named, *quoted]),
        f"how to fix {_clause(meaning)}",
        " ".join([*named, *_rarest(terms, SUBJECT_WORDS + 1), "workaround"]),
    ]
    # Without the tool, which may be the owner's own and on no page.
    return first, [" ".join(exact), " ".join([*_rarest(terms, SUBJECT_WORDS), "cause"])]


def _clause(text: str) -> str:
    """A long message is known by how it starts."""
    if len(text.split()) > MAX_CLAUSE_WORDS:
        text = text.partition(", ")[0]
    return " ".join(text.split()[:MAX_CLAUSE_WORDS]).strip(" .,:;")


def _for_question(question: str) -> tuple[list[str], list[str]]:
    """As it was asked; its key terms; its subject with the sort of page that would answer."""
    terms, words = _keywords(question), _words(question)
    names = [word for word in terms if not word.islower() and word != words[0]][:SUBJECT_WORDS]
    naming = set(terms) - _NEGATIONS or set(terms)
    # In English the head of a phrase is at its end.
    runs = groupby(words, naming.__contains__)
    phrases = [list(run)[-SUBJECT_WORDS:] for is_phrase, run in runs if is_phrase]
    phrase = max(phrases, key=lambda each: (len(each), len("".join(each))))
    subject = [*(name for name in names if name not in phrase), *phrase]
    if len(subject) < 2:
        subject = _rarest(terms, SUBJECT_WORDS)
    angles = (angle for form, angle in _ANGLES if re.search(form, question, re.I))
    first = [
        re.sub(r"\b(?:[Oo]ur|[Mm]y) ", "", question),
        " ".join(terms[:MAX_KEYWORDS]),
        " ".join(dict.fromkeys([*subject, next(angles, "documentation")])),
    ]
    return first, [" ".join(subject), " ".join([*subject[-2:], "guide"])]


def _for_old_source(title: str) -> tuple[list[str], list[str]]:
    """The same text as it stands today, and what has taken its place."""
    terms = " ".join(_keywords(title)[:MAX_KEYWORDS])
    first = [f"{title} latest version", f"{terms} changes {datetime.now(UTC).year}"]
    return [*first, f"{terms} superseded"], [title]


def _words(text: str) -> list[str]:
    return [word.strip("?!.,:;()[]'") for word in text.split()]


def _keywords(text: str) -> list[str]:
    return [word for word in dict.fromkeys(_words(text)) if set(words_in(word)) - _FILLER]


def _rarest(terms: list[str], count: int) -> list[str]:
    """The longest, in their own order. A negation stays, or the sense would turn round."""
    chosen = {*sorted(terms, key=len, reverse=True)[:count], *_NEGATIONS}
    return [term for term in terms if term in chosen or term.endswith("n't")]


def _new(queries: Iterable[str], tried: Iterable[str]) -> list[str]:
    """The same words count as the same query, unless only one has them in quotes."""

    def key(query: str) -> tuple[object, ...]:
        return '"' in query, *words_in(query)

    seen, new = set(map(key, ["", *tried])), []
    for query in queries:
        if key(query) not in seen:
            seen.add(key(query))
            new.append(query)
    return new
