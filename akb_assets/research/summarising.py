"""Summarises what a page says about a gap: with a model, or else by quoting it."""

from dataclasses import dataclass
from textwrap import shorten

from akb_assets.research.weighing import Weighed
from akb_assets.search.records import Hit
from akb_assets.skills.guard import gives_orders
from akb_assets.steps.tokens import CHARS_PER_TOKEN
from akb_assets.upkeep.run import Upkeep

MAX_SUMMARY_CHARS, QUOTATIONS = 1200, 3
PROMPT_TOKENS = 1000
"""Set aside for the prompt, the question and the reply."""


@dataclass
class Summary:
    summary: str


def summarise(upkeep: Upkeep, question: str, weighed: Weighed, problems: list[str]) -> str:
    text = " … ".join(each.quote for each in weighed.quotations[:QUOTATIONS] if each.score)
    limits = upkeep.settings.research
    if weighed.relevance >= limits.min_relevance:
        passages = _within(weighed.passages, limits.summary_tokens - PROMPT_TOKENS)
        data = {"question": question, "passages": passages}
        said = upkeep.ask("summarise_page", data, Summary, problems)
        if said and said.summary.strip() and not gives_orders(said.summary):
            text = upkeep.clean(said.summary)
    return shorten(text, MAX_SUMMARY_CHARS, placeholder=" …")


def _within(ranked: list[Hit], tokens: int) -> list[str]:
    """The best passages that fit, in the page's order. In bytes, as other scripts cost more."""
    room, chosen = tokens * CHARS_PER_TOKEN, {}
    for hit in ranked:
        text = f"{hit.title}\n{hit.text}"
        if (size := len(repr(text).encode()) + 1) <= room:
            room -= size
            chosen[int(hit.id)] = text
    return [chosen[position] for position in sorted(chosen)]
