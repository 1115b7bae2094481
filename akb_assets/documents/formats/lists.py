"""Flat JSON and CSV lists of messages, of tickets, or of titles and texts."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice

from akb_assets.documents.dating import day_of
from akb_assets.documents.formats.slack import is_private
from akb_assets.documents.people import People
from akb_assets.documents.records import Draft, File, Record, dicts_in, text_in
from akb_assets.documents.sealing import tidy
from akb_assets.limits import MAX_RECORD_BYTES

Row = tuple[int, Record]
"""A record after the line on which it starts."""

HEADER_LINES = 20
NEEDS = "a list needs a column named text, body, content, message, description or answer"

_TEXT = ("text", "body", "content", "contents", "message", "description", "answer")
_TITLE = ("title", "subject", "question", "summary")
_RESOLUTION = ("resolution", "solution")
_ID = ("id", "ticket_id", "doc_id", "ticket", "key")
_SPEAKER = ("user", "user_name", "username", "author", "sender", "from")
_CUSTOMER = ("requester", "requester_name", "customer", "customer_name", "assignee", "agent")
_TIME = ("updated_at", "updated", "timestamp", "ts", "date", "created_at", "created", "time")
_KNOWN = frozenset((*_TEXT, *_TITLE, *_RESOLUTION, *_ID, *_SPEAKER, *_TIME, "channel"))


@lru_cache(1024)
def _column(name: str) -> str:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return "_".join(words[1:] if words[:1] == ["ticket"] and words[1:] else words)


def csv_rows(text: str, reject: Callable[[int, str], None]) -> list[Row]:
    """The header is the early line, and the delimiter the one, that gives most known columns."""
    csv.field_size_limit(MAX_RECORD_BYTES)
    stream = io.StringIO(text)
    candidates = [
        (len(_KNOWN.intersection(header)), -at, delimiter, header)
        for at, line in enumerate(islice(stream, HEADER_LINES))
        for delimiter in "\t|;,"
        for header in [[_column(cell) for cell in next(csv.reader([line], delimiter=delimiter))]]
        if not set(_TEXT).isdisjoint(header)
    ]
    if not candidates:
        return []
    _, above, delimiter, header = max(candidates, key=lambda each: (*each[:2], len(each[3])))
    stream.seek(0)
    reader = csv.reader(islice(stream, 1 - above, None), delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 2 - above
    for cells in reader:
        if any(map(str.strip, cells[len(header) :])):
            reject(line, f"has more cells than the header; quote any text that holds {delimiter!r}")
        elif any(map(str.strip, cells)) and _column(cells[0]) != (header[0] or None):
            rows.append((line, dict(zip(header, cells, strict=False))))
        line = reader.line_num + 2 - above
    return rows


def json_rows(rows: list[Row]) -> list[Row]:
    """A list may be wrapped in an object, under any key."""
    flat = [(line, _flat(record)) for line, record in rows]
    if any(text_in(record, *_TEXT) for _, record in flat):
        return flat
    inner = [(line, each) for line, rec in rows for v in rec.values() for each in dicts_in(v)]
    return json_rows(inner) if inner else []


def _flat(record: Record) -> Record:
    return {_column(key): value for key, value in record.items()}


class Listing:
    """One file's rows."""

    def __init__(self, file: File, people: People, reject: Callable[[int, str], None]) -> None:
        self._file, self._people, self._reject = file, people, reject
        self._parts: Counter[str] = Counter()
        self.private = 0
        self.undated_line = 0
        """The first row whose date cannot be read, or can be read two ways."""

    def drafts(self, rows: list[Row], include_private: bool) -> Iterator[Draft]:
        talks: dict[tuple[str, str], list[tuple[str | None, str]]] = defaultdict(list)
        for line, row in rows:
            text, title = text_in(row, *_TEXT), text_in(row, *_TITLE)
            day = day_of(time := text_in(row, *_TIME))
            if time and not day:
                self.undated_line = self.undated_line or line
            speaker = self._person(row, _SPEAKER)
            if not (text or title):
                self._reject(line, "has no text")
            elif "subject" in row or not row.keys().isdisjoint(_RESOLUTION):
                yield self._ticket(row, title, text, day)
            elif title or row.keys().isdisjoint(("channel", *_SPEAKER)):
                part = text_in(row, *_ID) or title
                yield self._draft("record", text or title, title, part, day)
            elif is_private(channel := tidy(text_in(row, "channel")), row) and not include_private:
                self.private += 1
            else:
                thread = text_in(row, "thread_ts", "thread_id", "thread")
                place = f"thread {thread}" if thread else day or ""
                talks[channel, place].append((day, f"{self._people.mask(speaker)}: {text}"))
        for (channel, place), said in talks.items():
            title = f"#{channel.lstrip('#')}" if channel else self._file.stem
            text = "\n\n".join(message for _, message in said)
            day = max((day for day, _ in said if day), default=None)
            yield self._draft("message", text, title, f"{title} {place}".strip(), day)

    def _ticket(self, row: Record, title: str, text: str, day: str | None) -> Draft:
        self._person(row, _CUSTOMER)
        said = [("Requester", text or title)]
        for each in dicts_in(row.get("comments")):
            self._person(each, _SPEAKER)
            label = "Agent (internal note)" if each.get("public") is False else "Comment"
            said.append((label, text_in(each, *_TEXT)))
        said.append(("Resolution", text_in(row, *_RESOLUTION)))
        body = "\n\n".join(f"{label}: {words}" for label, words in said if words)
        number = text_in(row, *_ID)
        part = f"ticket {number}" if number else title
        return self._draft("ticket", body, title, part, day, "" if number else text)

    def _person(self, row: Record, columns: tuple[str, ...]) -> str:
        """Learn every name in these columns, and give the first."""
        first = ""
        for value in filter(None, map(row.get, columns)):
            name = text_in(value, "name") if isinstance(value, dict) else str(value).strip()
            self._people.add(name)
            first = first or name
        return first

    def _draft(
        self, kind: str, text: str, title: str, part: str, day: str | None, detail: str = ""
    ) -> Draft:
        self._parts[key := f"{part} {detail}" if part else text] += 1
        identity = f"{self._file.origin} {key} {self._parts[key]}"
        return Draft(kind, self._file, text, title, part, day, identity)
