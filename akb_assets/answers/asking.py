"""Answers a question with a source and a quotation, or not at all."""

import re
from dataclasses import replace

from akb_assets.answers import gaps
from akb_assets.answers.extracting import best_quotations
from akb_assets.answers.prohibitions import with_prohibitions
from akb_assets.answers.questions import understood
from akb_assets.answers.records import Answer, Citation
from akb_assets.documents.records import CONVERSATIONS
from akb_assets.errors import UsageError
from akb_assets.failures.matching import modes_for_error
from akb_assets.llm.errors import ModelError
from akb_assets.rules.framing import is_retired
from akb_assets.rules.records import Contradiction, Side
from akb_assets.search.embedding import token_reader, uses_endpoint
from akb_assets.search.entries import advice_of
from akb_assets.search.records import MAX_QUERY_CHARS, Found, Hit
from akb_assets.search.scrubbing import prose_cleaner
from akb_assets.search.searching import Searcher
from akb_assets.search.terms import valid
from akb_assets.settings import Settings

PASSAGES_READ, MODES_READ, SHOWN_TO_MODEL = 20, 3, 6
MAX_CITATIONS, CLOSE_SECOND = 3, 0.9
MATCHED_ERROR = 0.9

_QUOTED = re.compile(r"`+([^`]+)`+|[\"\u201c]([^\"\u201d]+)[\"\u201d]|(?<!\w)'(.+)'(?!\w)")
_ABOUT_ERROR = re.compile(
    r"(?is).{0,200}?\b(?:fix|solve|resolve|get|getting|got|see|seeing|says?|causes?|fails? with|about)"
    r":? (?:the error:? )?(.+?)\??"
)
_OF_THE_PAST = re.compile(
    r"(?i)\b(?:old|former(?:ly)?|previous(?:ly)?|superseded|used to|was|were)\b"
)
_FAILING = re.compile(r"(?i)error|exception|fail|\bfix|wrong|denied|\bnot? |n't|cannot|timed? ?out")


def ask(settings: Settings, searcher: Searcher | None, question: str) -> Answer:
    """A question that nothing supports is recorded, scrubbed, as a gap."""
    question = checked(question, "question")
    if searcher is None:
        return Answer(None, note="Nothing is published yet. Add documents with `akb docs add`.")
    answer = answer_to(settings, searcher, question, settings.answers.use_model)
    if answer.answer is None:
        scrubbed = prose_cleaner(settings, searcher.workspace)(question)
        with searcher.workspace.ledger() as ledger:
            gaps.record_gap(ledger, scrubbed, settings.answers.max_gaps)
    return answer


def checked(text: str, name: str) -> str:
    if not text.strip() or len(text) > MAX_QUERY_CHARS:
        raise UsageError(f"A {name} is 1 to {MAX_QUERY_CHARS:,} characters.")
    return valid(text).strip()


def close_answered_gaps(settings: Settings, searcher: Searcher) -> list[gaps.Gap]:
    """Close and return the gaps that can now be answered. Nothing goes to the model endpoint."""
    if uses_endpoint(settings):
        settings = settings.model_copy(
            update={"answers": replace(settings.answers, embeddings="off")}
        )
    with searcher.workspace.ledger() as ledger:
        held = gaps.open_gaps(ledger)
        answered = [gap for gap in held if answer_to(settings, searcher, gap.question).answer]
        gaps.close_gaps(ledger, [gap.id for gap in answered])
    return answered


def answer_to(
    settings: Settings, searcher: Searcher, question: str, by_model: bool = False
) -> Answer:
    """Records no gap."""
    if known := _from_failure_mode(settings, searcher, question):
        return known
    found = retrieved(settings, searcher, question)
    reads = settings.answers.embeddings == "local" and not found.note
    hits, reader = found.items, token_reader(settings) if reads else None
    quotations = best_quotations(searcher, question, hits, reader)
    answer = _extracted(searcher, quotations, settings.answers.min_confidence)
    if by_model and hits and settings.llm.is_usable():
        try:
            answer = _written(settings, searcher, question, hits, quotations)
        except ModelError as error:
            answer.note = f"Answered without the model. {error}"
    answer.note = answer.note or found.note
    if answer.citations:
        answer.contradictions = _contradictions(searcher, answer.citations)
    if answer.contradictions:
        answer.confidence = round(answer.confidence / 2, 3)
    return answer


def retrieved(settings: Settings, searcher: Searcher, question: str) -> Found:
    """Rules are left out: their words stand in a passage, which also gives what surrounds them."""
    found = searcher.search(settings, question, "passage", PASSAGES_READ)
    terms, last = (
        understood(question).search_terms(),
        min((h.score for h in found.items), default=1),
    )
    # Scores of different searches do not compare, so what only synonyms find ranks last.
    more = [replace(hit, score=last) for hit in searcher.with_any(terms, "passage", PASSAGES_READ)]
    if _FAILING.search(question):
        modes = searcher.search(settings, question, "failure_mode", MODES_READ)
        found.items = sorted([*found.items, *modes.items], key=lambda hit: -hit.score)
        found.note = found.note or modes.note
    held = {hit.id for hit in found.items}
    found.items += [hit for hit in more if hit.id not in held]
    if not _OF_THE_PAST.search(question):
        found.items = [hit for hit in found.items if not is_retired(hit.title.split(" > "))]
    return found


def _extracted(searcher: Searcher, quotations: list[Citation], least: float) -> Answer:
    supported = [each for each in quotations if each.score >= least and each.score > 0]
    if not supported:
        return Answer(None)
    best = _stronger_side(searcher, supported)
    close = [each for each in supported if each.score >= CLOSE_SECOND * best.score]
    close.sort(key=lambda each: each is not best)
    answer = Answer(with_prohibitions(searcher, best), best.score, close[:MAX_CITATIONS])
    answer.method = "failure_mode" if best.kind == "failure_mode" else "extractive"
    return answer


def _stronger_side(searcher: Searcher, supported: list[Citation]) -> Citation:
    """The best quotation, unless a stronger one contradicts it. A document outranks any talk."""
    first = supported[0]
    sides = [side for each in _contradictions(searcher, [first]) for side in each.sides]
    if not sides:
        return first
    confidence = {rule.id: rule.confidence for rule in searcher.rules}
    tables = searcher.snapshot.tables()

    def strength(citation: Citation) -> tuple[bool, float]:
        held = [confidence[side.rule_id] for side in sides if _quotes(citation, side)]
        if not held:
            return False, 0
        kind = tables.value("SELECT kind FROM passages WHERE passage_id = $id", id=citation.id)
        return kind not in CONVERSATIONS, max(held)

    return max(supported, key=strength)


def _written(
    settings: Settings, searcher: Searcher, question: str, hits: list[Hit], ranked: list[Citation]
) -> Answer:
    from akb_assets.answers.writing import written_answer
    from akb_assets.llm.client import Models

    by_id = {hit.id: hit for hit in hits}
    # Half by the words that they share with the question, and the rest as search ranked them.
    ids = dict.fromkeys([*(each.id for each in ranked[: SHOWN_TO_MODEL // 2]), *by_id])
    shown = [by_id[each] for each in ids][:SHOWN_TO_MODEL]
    scrubbed = prose_cleaner(settings, searcher.workspace)(question)
    with Models(settings, searcher.workspace) as models:
        return written_answer(models, scrubbed, shown, {each.id: each.score for each in ranked})


def _from_failure_mode(settings: Settings, searcher: Searcher, question: str) -> Answer | None:
    """The error may be quoted, follow words such as "how do I fix", or be the whole question."""
    if not searcher.snapshot.modes:
        return None
    quoted = [next(filter(None, groups)) for groups in _QUOTED.findall(question)[:3]]
    following = [about[1]] if (about := _ABOUT_ERROR.fullmatch(question)) else []
    # Some errors are known by a phrase, such as "rate limit", that a question on policy has too.
    is_plain_question = question.endswith("?") and not _FAILING.search(question)
    for error in quoted if is_plain_question else (*quoted, *following, question):
        if modes := modes_for_error(searcher.snapshot, settings.scrub, error):
            citations = [
                Citation(mode.name, advice_of(mode), MATCHED_ERROR, "failure_mode", mode.id)
                for mode in modes[:MAX_CITATIONS]
            ]
            return Answer(citations[0].quote, MATCHED_ERROR, citations, method="failure_mode")
    return None


def _contradictions(searcher: Searcher, citations: list[Citation]) -> list[Contradiction]:
    return [
        each
        for each in searcher.contradictions
        if any(_quotes(citation, side) for side in each.sides for citation in citations)
    ]


def _quotes(citation: Citation, side: Side) -> bool:
    cited, said = (" ".join(each.quote.split()) for each in (citation, side))
    return said in cited or cited in said
