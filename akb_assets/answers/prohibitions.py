"""Keeps a list item that is quoted alone from reading as the opposite of its source."""

import msgspec

from akb_assets.answers.records import Citation
from akb_assets.documents.records import Passage
from akb_assets.rules.extraction import extract
from akb_assets.rules.language import polarity
from akb_assets.rules.outline import plain
from akb_assets.search.searching import Searcher


def with_prohibitions(searcher: Searcher, citation: Citation) -> str:
    """The quotation, with the "Do not" that a heading or lead-in outside it gives its items."""
    text = citation.quote
    query = "FROM passages WHERE passage_id = $id"
    rows = searcher.snapshot.tables().records(query, id=citation.id)
    for passage in msgspec.convert(rows, list[Passage]):
        for statement in extract(passage):
            own, *leads = statement.quotes
            is_whole = plain(own).rstrip(".,;:").lower() in statement.text.lower()
            is_turned = polarity(statement.text) == "forbids" != polarity(plain(own))
            if is_whole and is_turned and not any(lead in citation.quote for lead in leads):
                text = text.replace(own, statement.text, 1)
    return text
