"""Compiles Markdown into rules with no workspace."""

from akb_assets.documents.passages import split
from akb_assets.documents.records import CONVERSATIONS, Passage
from akb_assets.rules.contradictions import mark_contradictions
from akb_assets.rules.extraction import extract
from akb_assets.rules.merging import Source, analyse, merge


def compiled(*texts, kind="markdown", dates=(), kinds=()):
    """`dates` and `kinds` give one for each text."""
    said = []
    for number, (text, sort) in enumerate(zip(texts, kinds or [kind] * len(texts), strict=True)):
        name, date = f"page-{number}.md", dates[number] if dates else None
        for at, cut in enumerate(split(text, sort not in CONVERSATIONS)):
            where = (f"p{number}-{at}", name, 1, name, "", "", list(cut.headings), at, cut.start)
            passage = Passage(*where, sort, date, cut.lead_in, text[cut.start : cut.end])
            source = Source(passage.passage_id, name, name, "", date, sort in CONVERSATIONS)
            found = (analyse(each, passage.headings) for each in extract(passage))
            said += [(source, each) for each in found if each]
    rules = merge(said)
    mark_contradictions(rules, {source.document_id for source, _ in said if source.is_spoken})
    return rules
