"""A build's work on rules. Only passages that are new are read; merging them again is cheap."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import msgspec
from msgspec import Struct

from akb_assets.build_report import CompileReport
from akb_assets.documents.records import CONVERSATIONS, Passage
from akb_assets.door.report import MAX_LISTED_PROBLEMS, Problem
from akb_assets.llm.client import Models
from akb_assets.readers.values import digest
from akb_assets.rules import versions
from akb_assets.rules.contradictions import contradictions_among, mark_contradictions
from akb_assets.rules.extraction import extract
from akb_assets.rules.merging import Analysed, Source, analyse, merge
from akb_assets.rules.modelled import Reading, read_all
from akb_assets.rules.records import Rule
from akb_assets.rules.statements import Statement
from akb_assets.store.ledger import Ledger
from akb_assets.store.tables import table_of
from akb_assets.store.warehouse import Warehouse

LOT = 5000
BY_TEXT = "text-2"
"""Names the extractive compiler. A new name has every passage read again."""

Scrub = Callable[[str], str]


class _Read(Struct):
    passage_id: str
    title: str
    reader: str
    statements: str
    """As JSON."""


class _RuleRow(Struct):
    id: str
    category: str
    kind: str
    polarity: str
    rule: str
    confidence: float
    sources: int
    stale: bool
    review_required: bool
    document: str


class _ContradictionRow(Struct):
    id: str
    kind: str
    rule_ids: list[str]
    document: str


def compile_rules(
    warehouse: Warehouse, ledger: Ledger, scrub: Scrub, models: Models | None = None
) -> CompileReport:
    report = CompileReport()
    _read_new(warehouse, scrub, models, report)
    state = digest(warehouse.state("documents"), warehouse.state("passages_read"))
    if warehouse.state("rules") == state:
        return report
    rules, spoken = merge(_said(warehouse)), _spoken(warehouse)
    mark_contradictions(rules, spoken)
    _mark_stale(rules, versions.rules_at(ledger, versions.current_version(ledger)), spoken)
    rows = [
        _RuleRow(
            *(rule.id, rule.category, rule.kind, rule.polarity, rule.rule, rule.confidence),
            *(len(rule.source_files), rule.stale, rule.review_required, versions.encoded(rule)),
        )
        for rule in rules
    ]
    with warehouse.transaction():
        warehouse.store("rules", _RuleRow, rows)
        warehouse.set_state("rules", state)
    return report


def lay_out_contradictions(warehouse: Warehouse) -> None:
    marked = warehouse.documents("rules WHERE review_required", Rule)
    rows = [
        _ContradictionRow(
            each.id,
            each.kind,
            [side.rule_id for side in each.sides],
            msgspec.json.encode(each).decode(),
        )
        for each in contradictions_among(marked, _spoken(warehouse))
    ]
    warehouse.store("contradictions", _ContradictionRow, rows)


def _read_new(
    warehouse: Warehouse, scrub: Scrub, models: Models | None, report: CompileReport
) -> None:
    """A passage that the model failed on is put to it again by the next build that may spend."""
    reader = _reader_of(models)
    warehouse.append("read_passages", table_of(_Read, []))
    awaits_model = models is not None and models.may_spend
    warehouse.run(
        "DELETE FROM read_passages WHERE reader NOT IN ($reader, $other) OR (passage_id, title) "
        "NOT IN (SELECT (passage_id, title) FROM passages)",
        reader=reader,
        other=reader if awaits_model else BY_TEXT,
    )
    warehouse.replace("unread", "FROM passages ANTI JOIN read_passages USING (passage_id)", True)
    for start in range(0, warehouse.count("unread"), LOT):
        records = warehouse.records(f"FROM unread ORDER BY rowid LIMIT {LOT} OFFSET {start}")
        passages = msgspec.convert(records, list[Passage])
        readings = read_all(models, passages) if models else [None] * len(passages)
        rows = []
        for passage, reading in zip(passages, readings, strict=True):
            is_modelled = reading is not None and _is_usable(passage, reading, report)
            statements = reading.statements if reading and is_modelled else extract(passage)
            kept = list(_analysed(statements, passage, scrub))
            report.dropped += len(statements) - len(kept)
            by = reader if is_modelled else BY_TEXT
            rows.append(
                _Read(passage.passage_id, passage.title, by, msgspec.json.encode(kept).decode())
            )
        report.passages_read += len(rows)
        with warehouse.transaction():
            warehouse.append("read_passages", table_of(_Read, rows))
            warehouse.set_state("passages_read", int(warehouse.state("passages_read") or 0) + 1)


def _reader_of(models: Models | None) -> str:
    if models is None:
        return BY_TEXT
    prompts = [
        models.prompt(f"extract_{kind}") for kind in ("decisions", "workflows", "exceptions")
    ]
    llm = models.settings
    return digest(BY_TEXT, llm.base_url, llm.teacher, llm.temperature, prompts)


def _is_usable(passage: Passage, reading: Reading, report: CompileReport) -> bool:
    report.dropped += reading.dropped
    if reading.failure:
        report.failed_passages += 1
        if len(report.problems) < MAX_LISTED_PROBLEMS:
            reason = f"passage {passage.position + 1} was read without the model: {reading.failure}"
            report.problems.append(Problem(passage.source, None, reason))
    return not reading.failure


def _analysed(
    statements: Sequence[Statement], passage: Passage, scrub: Scrub
) -> Iterator[Analysed]:
    """Out of its markup and surroundings, a sentence may show the scrubber something new."""
    is_titled = passage.kind not in CONVERSATIONS and passage.headings[:1] != [passage.title]
    headings = [passage.title] * is_titled + passage.headings * (passage.kind not in CONVERSATIONS)
    for statement in statements:
        analysed = analyse(statement, headings)
        if analysed and all(
            scrub(text) == text for text in texts_of(analysed.rule, analysed.quotes)
        ):
            yield analysed


def texts_of(rule: Rule, quotes: Sequence[str] = ()) -> set[str]:
    """All the prose of a rule."""
    quoted = (each.quote for each in rule.evidence)
    return {rule.rule, rule.rationale, *rule.headings, *quoted, *quotes}


def _said(warehouse: Warehouse) -> Iterator[tuple[Source, Analysed]]:
    decode = msgspec.json.Decoder(list[Analysed]).decode
    rows = warehouse.rows(
        """SELECT statements, passage_id, document_id, p.source, p.part, p.date,
            list_contains($talk, p.kind) AS is_spoken
        FROM read_passages JOIN passages AS p USING (passage_id) JOIN documents USING (document_id)
        WHERE statements != '[]' ORDER BY is_spoken, documents.rowid, position""",
        talk=sorted(CONVERSATIONS),
    )
    for statements, *where in rows:
        source = Source(*where)
        yield from ((source, each) for each in decode(statements))


def _spoken(warehouse: Warehouse) -> set[str]:
    """The ids of the threads and tickets."""
    query = "SELECT DISTINCT document_id FROM passages WHERE list_contains($talk, kind)"
    return {each for (each,) in warehouse.rows(query, talk=sorted(CONVERSATIONS))}


def _mark_stale(rules: list[Rule], before: list[Rule], spoken: set[str]) -> None:
    """A rule that has lost a source, and now rests on talk alone or is contradicted."""
    held = defaultdict(list)
    for rule in before:
        for each in rule.evidence:
            held[each.document_id, each.quote].append(rule)
    for rule in rules:
        sources = {each.document_id for each in rule.evidence}
        earlier = held[rule.evidence[0].document_id, rule.evidence[0].quote]
        # One sentence can give several rules; it is enough that one of them has lost nothing.
        has_lost = [
            was.stale
            or not all(
                each.document_id in sources or each.document_id in spoken for each in was.evidence
            )
            for was in earlier
            if len(earlier) == 1 or was.quantities == rule.quantities
        ]
        rule.stale = bool(has_lost and all(has_lost) and (rule.contradicts or sources <= spoken))
