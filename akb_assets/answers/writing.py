"""Has a model write the answer from what was retrieved, and checks its citations."""

import re
from collections.abc import Sequence
from typing import Annotated

import msgspec

from akb_assets.answers.extracting import citation_of
from akb_assets.answers.quotations import located
from akb_assets.answers.records import Answer, Citation
from akb_assets.llm.client import Models
from akb_assets.llm.errors import BadReplyError
from akb_assets.rules.figures import has_new_figure
from akb_assets.search.records import Hit

MIN_QUOTE_CHARS = 12
_LIST_NUMBER = re.compile(r"^\s*\d+[.)] ", re.M)


class _Written(msgspec.Struct):
    # Unbounded, a small model goes on quoting until its tokens run out. More are not refused.
    quotes: Annotated[list[str], msgspec.Meta(extra_json_schema={"maxItems": 3})]
    answer: str | None


def written_answer(
    models: Models, question: str, hits: Sequence[Hit], scores: dict[str, float]
) -> Answer:
    """Raises ModelError if the model fails, or says what its sources do not."""
    sources = [{"title": hit.title, "text": hit.text} for hit in hits]
    data = {"sources": sources, "question": question}
    written = models.run(models.ask("teacher", "answer_question", data, _Written))
    if not (text := (written.answer or "").strip()):
        return Answer(None, method="model")
    citations: list[Citation] = []
    cited = [question]
    for quote in dict.fromkeys(written.quotes):
        hit, exact = next(((h, at) for h in hits if (at := located(quote, h.text))), (None, ""))
        if not hit or len(exact) < min(MIN_QUOTE_CHARS, len(hit.text)):
            raise BadReplyError("The model quoted what its sources do not say.")
        citations.append(citation_of(hit, exact, scores.get(hit.id, 0)))
        cited += (hit.title, hit.text)
    if not citations:
        raise BadReplyError("The model quoted no source.")
    if has_new_figure(_LIST_NUMBER.sub("", text), "\n".join(cited)):
        raise BadReplyError("The model gave a number that its sources do not.")
    return Answer(text, max(each.score for each in citations), citations, method="model")
