"""Finds the rules of a passage with no model: sentences, lists, table rows and decisions."""

import re
from dataclasses import dataclass, field

from akb_assets.documents.records import CONVERSATIONS, Passage
from akb_assets.rules import framing, language
from akb_assets.rules.clauses import as_sentence, clauses
from akb_assets.rules.outline import Item, Row, outline, plain, sentences
from akb_assets.rules.quantities import quantities_in
from akb_assets.rules.statements import MAX_SENTENCE_CHARS, Statement, stated, workflow
from akb_assets.rules.talk import decisions
from akb_assets.rules.words import terms

MAX_LABEL_WORDS = 5

_POLICY = re.compile(
    r"polic(?:y|ies)|\brules\b|\bterms of|handbook|\bsla\b|\blimits\b|agreement", re.I
)
_NOT_IN_FORCE = re.compile(
    r"^(?:table of )?contents$|^(?:see also|references|further reading|changelog|licen[sc]e)$"
    r"|^(?:bad|wrong|anti-?patterns?|common mistakes|examples?|deprecated|rejected)\b",
    re.I,
)
_GERUND = re.compile(r"(?!bring\b)[a-z]{2,}ing\b(?<!string)", re.I)
_LABEL = re.compile(r"([^\W\d][\w /&'()-]{1,50}?)(?::| [-\u2013\u2014]) (?=\S)")
_ASIDE = re.compile(r"note|tip|important|warning|caution|remember|rule|policy|n\.?b", re.I)
_EXCEPTION = re.compile(
    r"^(?:however|but|except(?:ions?)?|as an exception|the (?:only|one) exception)\b"
    r"|\b(?:does|do) not apply\b|\b(?:is|are) exempt\b",
    re.I,
)
_LEANS = re.compile(
    r"(?:if so|if not|otherwise|instead|in (?:that|this|other|such) cases?|they|their|these|those"
    r"|this|that|it(?! is \w+ to)|such|he|she|other|if (?:it|they|this|that)|\w+ (?:it|them))\b"
    r"|.*\b(?:do(?:ing)? (?:so|this|that|it)\b|th[eo]se (?:unless|if|for|to)\b|instead\W*$)",
    re.I,
)
_GIVES_REASON = re.compile(
    r"(?:this|that|doing so|it) (?:is (?:because|to|so)|prevents|avoids|ensures|keeps|protects|helps)\b"
    r"|(?:reason|rationale|why):",
    re.I,
)
_ANY_OF = re.compile(r"\s*\b(?:any|one|either) of (?:the following|these)\b[\w ]*$", re.I)
_OPEN_VERB = re.compile(r"\b(?:must|should|shall|may|can|cannot|not|never|always|don't|to)$", re.I)
_STEPS = re.compile(r"\b(?:(?:these|following) steps|in (?:this )?order\W*$)", re.I)
_ANNOUNCES = re.compile(r"(?::|\bthe following(?: [a-z]+s)?[.,]?)$")
_CAPITAL = re.compile(r"^[A-Z](?=[a-z]* (?![A-Z])|[a-z]+$)")


def extract(passage: Passage) -> list[Statement]:
    headings = [plain(each) for each in passage.headings]
    if any(map(_NOT_IN_FORCE.search, headings[1:] or headings or [passage.title])):
        return []
    if passage.kind in CONVERSATIONS:
        return decisions(passage.text)
    if framing.is_retired([passage.title, *headings]):
        return []
    names = " ".join([passage.source.rpartition("/")[2], passage.title, *headings])
    reader = _Reader(is_policy=bool(_POLICY.search(names)) and passage.kind != "record")
    joint = "\n" if "|" in passage.lead_in else "\n\n"
    heading = headings[-1] if headings else ""
    for part in outline(f"{passage.lead_in}{joint}{passage.text}"):
        if isinstance(part, Row):
            reader.row(part)
        elif framing.forbids_items(heading) and not _has_own_lead(part):
            reader.item(Item(part.text), [])
            reader.banned(part.items, [], heading)
        else:
            reader.item(part, [])
    for statement in reader.found:
        statement.quotes = [quote for quote in statement.quotes if quote in passage.text]
    found = [statement for statement in reader.found if statement.quotes]
    # A list of records is as likely to hold abstracts or reviews as policy.
    if passage.kind == "record":
        return [each for each in found if each.steps or language.is_unmistakable(each.text)]
    return found


@dataclass
class _Reader:
    is_policy: bool
    found: list[Statement] = field(default_factory=list)
    _before: str = ""
    """The sentence last read."""
    _has_ruled: bool = False
    """Whether it gave a rule."""

    def item(self, item: Item, labels: list[str], opening: str = "", quoted: str = "") -> None:
        """`opening` is the lead-in that the item completes, and `quoted` its words as written."""
        written = list(sentences(item.text))
        last = plain(written[-1]) if written else ""
        is_short = 0 < len(last.split()) <= MAX_LABEL_WORDS and len(written) == 1
        is_label = is_short and not language.has_cue(last) and not language.has_condition(last)
        is_label = is_label and not last.lower().startswith("to ")
        if item.items and not opening and framing.forbids_items(last):
            self.item(Item(item.text.removesuffix(written[-1])), labels)
            self.banned(item.items, labels, last, written[-1])
            return
        is_lead = bool(item.items) and (
            last.endswith(":") or bool(_STEPS.search(last)) or (is_label and last[-1] != ".")
        )
        lead = written.pop() if is_lead else ""
        for quote in written:
            labels = self._sentence(quote, labels, opening, quoted)
        words = f"{opening} {plain(lead).rstrip(':')}".strip() if lead else ""
        if is_lead and is_label and not opening:
            if _NOT_IN_FORCE.search(words):
                return
            labels, words = [*labels, words], ""
        if self._is_workflow(item, labels, words):
            for each in item.items:
                self._within_step(each, labels)
        elif not (words and self._completes(item, labels, words, lead)):
            for each in item.items:
                self.item(each, labels)

    def banned(self, items: list[Item], labels: list[str], frame: str, quoted: str = "") -> None:
        """Each item is forbidden by `frame`, unless it has a verdict of its own."""
        opening = framing.words_before_items(frame)
        for each in items:
            first, *rest = list(sentences(each.text)) or [""]
            words, self._before, self._has_ruled = plain(first), "", False
            is_verb = opening or language.is_order(words)
            if language.has_cue(language.main_clause(words)) or words.lower().startswith("always"):
                self.item(Item(first, each.whole, each.items, each.is_numbered), labels)
            elif is_verb and not _GERUND.match(words):
                self.item(Item(first, each.whole, each.items), labels, opening or "Do not", quoted)
            else:
                if terms(words) and len(words) <= MAX_SENTENCE_CHARS:
                    text = as_sentence(f"{words.rstrip('.,;:')} is prohibited")
                    self.found.append(stated(text, [first, quoted], labels))
                self.banned(each.items, labels, frame, quoted)
            for quote in rest:
                self._sentence(quote, labels)

    def row(self, row: Row) -> None:
        header, cells = [plain(each) for each in row.header], [plain(each) for each in row.cells]
        name = f"{_lowered(header[0])} {cells[0]}".strip()
        named = [f"{title}: {cell}" for title, cell in zip(header, cells, strict=True) if cell]
        if any(each.unit and each.comparator != "=" for each in quantities_in(cells[0])):
            self.found.append(stated(as_sentence("; ".join(named)), [row.text], []))
            return
        for title, cell, written in list(zip(header, cells, row.cells, strict=True))[1:]:
            limits = [each for each in quantities_in(cell) if each.unit] if len(cell) < 60 else []
            if limits and (
                limits[0].comparator != "=" or self.is_policy or language.names_a_limit(title)
            ):
                text = f"For {name}, {_lowered(title) or 'the limit'} is {_lowered(cell)}"
                self.found.append(stated(as_sentence(text), [row.text], []))
            elif re.fullmatch(
                r"(?i)(?:not )?(?:allowed|permitted|required)|forbidden|prohibited", cell
            ):
                text = f"For {name}, {_lowered(title)} is {cell.lower()}"
                self.found.append(stated(as_sentence(text), [row.text], []))
            else:
                self._before = ""
                for quote in sentences(written):
                    self._sentence(quote, [cells[0][:60]])

    def _sentence(
        self, quote: str, labels: list[str], opening: str = "", quoted: str = ""
    ) -> list[str]:
        """Return the labels that hold for the rest of the paragraph."""
        sentence, before, has_ruled = plain(quote), self._before, self._has_ruled
        self._before, self._has_ruled = sentence, False
        if has_ruled and _GIVES_REASON.match(sentence):
            self.found[-1].rationale = self.found[-1].rationale or sentence
            return labels
        is_exception = has_ruled and bool(_EXCEPTION.search(sentence))
        if (label := _LABEL.match(sentence)) and len(label[1].split()) <= MAX_LABEL_WORDS:
            if _NOT_IN_FORCE.search(label[1]):
                return labels
            rest = sentence[label.end() :]
            is_bare = not (language.has_cue(label[1]) or language.has_condition(label[1]))
            if is_bare and (is_exception or language.is_rule(rest, self.is_policy)):
                is_aside = _ASIDE.fullmatch(label[1]) or _EXCEPTION.match(label[1])
                sentence, labels = rest, labels if is_aside else [*labels, label[1]]
        is_announcing = _ANNOUNCES.search(sentence) and not language.has_condition(sentence)
        if opening:
            sentence = f"{opening} {_lowered(sentence)}"
        is_plain_exception = is_exception and not sentence.lower().startswith(("but", "however"))
        if len(sentence) > MAX_SENTENCE_CHARS or is_announcing or not terms(sentence):
            return labels
        if not (is_plain_exception or language.is_rule(sentence, self.is_policy)):
            return labels
        for clause in clauses(sentence):
            statement = stated(as_sentence(clause), [quote, quoted], labels)
            if is_exception:
                statement.kind, statement.context = "exception", self.found[-1].text
            elif _LEANS.match(clause) or len(terms(clause)) < 2:
                statement.context = before
            self.found.append(statement)
            before, is_exception, self._has_ruled = statement.text, False, True
        return labels

    def _is_workflow(self, item: Item, labels: list[str], opening: str) -> bool:
        firsts = [plain(next(sentences(each.text), "")) for each in item.items]
        orders = sum(
            language.is_order(_LABEL.sub("", each, count=1)) or language.is_order(each)
            for each in firsts
        )
        if (
            not (item.is_numbered or _STEPS.search(opening))
            or len(firsts) < 2
            or 2 * orders <= len(firsts) - (len(firsts) > 3)
        ):
            return False
        if _OPEN_VERB.search(opening) and language.polarity(f"{opening} go") == "forbids":
            return False
        steps = [as_sentence(each[:MAX_SENTENCE_CHARS]) for each in firsts if each]
        text = workflow(opening, steps)
        self.found.append(
            Statement(text=text, quotes=[item.whole], kind="workflow", labels=labels, steps=steps)
        )
        return True

    def _within_step(self, step: Item, labels: list[str]) -> None:
        """A step's own order is in its workflow; a limit or prohibition also stands alone."""
        start = len(self.found)
        self.item(step, labels)
        first = next(sentences(step.text), "")
        self.found[start:] = [
            each
            for each in self.found[start:]
            if each.quotes[0] != first
            or quantities_in(each.text)
            or not language.is_order(each.text)
        ]
        self._has_ruled = False

    def _completes(self, item: Item, labels: list[str], words: str, lead: str) -> bool:
        """Read the items as the ends of their lead-in, if that is what they are."""
        is_rule = language.is_rule(f"{words} go", self.is_policy)
        if _OPEN_VERB.search(words) and language.has_cue(words):
            opening = words
        elif is_rule and _ANY_OF.search(words) and not language.is_exclusive(words):
            opening = _ANY_OF.sub("", words)
        elif language.has_condition(words.partition(" ")[0]) and not is_rule:
            opening = f"{words},"
        elif is_rule:
            texts = [plain(each.text).rstrip(".,;") for each in item.items]
            if all(language.is_rule(each, self.is_policy) for each in texts):
                return False
            text = as_sentence(f"{words}: {'; '.join(texts)}")
            if len(text) > 2 * MAX_SENTENCE_CHARS:
                return False
            self.found.append(stated(text, [item.whole], labels))
            self._before, self._has_ruled = text, True
            return True
        else:
            return False
        before = self._before
        for each in item.items:
            first, *rest = list(sentences(each.text)) or [""]
            self._before, self._has_ruled = before, False
            self.item(Item(first, each.whole, each.items, each.is_numbered), labels, opening, lead)
            for quote in rest:
                self._sentence(quote, labels, opening if opening.endswith(",") else "", lead)
        return True


def _has_own_lead(item: Item) -> bool:
    """As "Instead:" or "Staff may still:" has, under a heading that forbids."""
    last = plain([*sentences(item.text)][-1]) if item.text else ""
    turns = re.search(r"(?i)\b(?:instead|except\w*|however|^do\W*$)", last)
    is_open = language.has_cue(last) and _OPEN_VERB.search(last.rstrip(":"))
    grants = last.endswith(":") and language.polarity(last) in ("allows", "requires")
    return bool(turns or is_open or grants or framing.forbids_items(last))


def _lowered(text: str) -> str:
    """For the middle of a sentence. What looks like a name keeps its capital."""
    return _CAPITAL.sub(lambda first: first[0].lower(), text)
